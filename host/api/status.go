package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/gate"
	"github.com/weaver/weaver/sdk"
)

type health struct {
	Status string `json:"status"`
}

func (s *Server) health(c *gin.Context) {
	s.send(c, http.StatusOK, health{"ok"})
}

func (s *Server) readiness(c *gin.Context) {
	switch {
	case !s.Recording():
		s.send(c, http.StatusServiceUnavailable, health{string(sdk.StoreUnavailable)})
	case !s.Ready():
		s.send(c, http.StatusServiceUnavailable, health{"starting"})
	default:
		s.health(c)
	}
}

type identity struct {
	Actor         string   `json:"actor"`
	Tenant        string   `json:"tenant"`
	Permissions   []string `json:"permissions"`
	DefinitionIDs []string `json:"definitionIds,omitzero"`
	Operator      bool     `json:"operator"`
	// Tenants are those that an operator may name with ?tenant=.
	Tenants []string `json:"tenants,omitzero"`
}

func (s *Server) me(_ *gin.Context, caller *auth.Caller) (any, error) {
	me := identity{Actor: caller.Actor, Tenant: caller.Tenant, Permissions: caller.Permissions, DefinitionIDs: caller.DefinitionIDs, Operator: caller.Operator}
	if caller.Operator {
		for _, t := range s.Tenants.All() {
			me.Tenants = append(me.Tenants, t.Name)
		}
	}
	return me, nil
}

type capabilities struct {
	Streaming               bool `json:"streaming"`
	ConversationPersistence bool `json:"conversationPersistence"`
	// DisabledReasons say why chat does not work.
	DisabledReasons []string `json:"disabledReasons"`
	gate.Capabilities
}

func (s *Server) capabilities(_ *gin.Context, caller *auth.Caller) (any, error) {
	if err := caller.Require(auth.ViewCapabilities); err != nil {
		return nil, err
	}
	grounding, err := s.Gate.Capabilities(caller)
	reasons := s.Chat.Models.Unavailable(caller.Tenant)
	return capabilities{Streaming: len(reasons) == 0, ConversationPersistence: true, DisabledReasons: reasons, Capabilities: grounding}, err
}
