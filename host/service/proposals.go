package service

import (
	"context"

	"github.com/weaver/weaver/host/proposal"
	"github.com/weaver/weaver/sdk"
)

// maxProposals keeps one call from flooding the review queue.
const maxProposals = 25

// Validate implements sdk.Host.
func (s *Session) Validate(ctx context.Context, change sdk.Change) (*sdk.Review, error) {
	if err := s.mayPropose(change); err != nil {
		return nil, err
	}
	return s.Proposals.Validate(ctx, s.Caller, change, s.origin())
}

// Propose implements sdk.Host.
func (s *Session) Propose(ctx context.Context, change sdk.Change) (*sdk.Receipt, error) {
	if err := s.mayPropose(change); err != nil {
		return nil, err
	}
	if s.proposals == maxProposals {
		return nil, sdk.Errorf(sdk.TooLarge, "One call may submit at most %d proposals.", maxProposals)
	}
	receipt, err := s.Proposals.Submit(ctx, s.Caller, change, s.origin())
	if err != nil {
		return nil, err
	}
	s.proposals++
	if s.Observer.Proposed != nil {
		s.Observer.Proposed(receipt)
	}
	return receipt, nil
}

func (s *Session) origin() proposal.Origin {
	return proposal.Origin{ConversationID: s.ConversationID, ToolCallID: s.CallID, Typed: s.Typed}
}

func (s *Session) mayPropose(change sdk.Change) error {
	if s.Proposals == nil {
		return sdk.Errorf(sdk.Forbidden, "Only a tool with the mutability Proposal may validate or propose a change.")
	}
	if change.DefinitionID != "" {
		// Diagnostics and diffs tell of the baseline.
		return s.require(sdk.WriteDefinitions, sdk.ReadDefinitions)
	}
	return s.require(sdk.WriteDefinitions)
}
