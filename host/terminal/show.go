package terminal

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/sdk"
)

// event has the parts of any event that a terminal shows.
type event struct {
	Type           chat.EventType
	ConversationID string
	Sequence       int64
	Data           struct {
		Content, ToolName, Status, Summary, Message string
		Code                                        sdk.Code
	}
}

func (s *Session) show(e event) {
	switch data := e.Data; e.Type {
	case chat.AssistantDelta:
		fmt.Fprint(s.Out, Printable(data.Content))
		s.midLine = !strings.HasSuffix(data.Content, "\n")
	case chat.AssistantCompleted:
		s.endLine()
	case chat.ToolStarted:
		s.note("→ %s (%s)", data.ToolName, data.Summary)
	case chat.ToolProgress:
		s.note("… %s: %s", data.ToolName, data.Summary)
	case chat.ToolResult:
		mark := "✓"
		if data.Code != "" {
			mark = "✗"
		}
		s.note("%s %s: %s", mark, data.ToolName, data.Summary)
	case chat.ProposalCreated, chat.ProposalUpdated:
		s.note("★ Proposal %s: %s", strings.ToLower(data.Status), data.Summary)
	}
}

func (s *Session) note(format string, args ...any) {
	s.endLine()
	fmt.Fprintln(s.Status, " ", strings.Join(strings.Fields(Printable(fmt.Sprintf(format, args...))), " "))
}

func (s *Session) endLine() {
	if s.midLine {
		fmt.Fprintln(s.Out)
		s.midLine = false
	}
}

// Printable keeps text from a model or a workflow from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
