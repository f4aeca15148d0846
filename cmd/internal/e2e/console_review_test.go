package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (c console) refusedProposals(t *testing.T) {
	admin := c.As(adminToken).In(t)
	late := approve(admin, rename(admin, "ship-order", "Ship order today"))
	blocked := admin.Invoke("workflows.proposeCreate", `{"rationale":"Sends each order by pigeon.","draft":%s}`,
		strings.Replace(mailDraft, "Elsa.SendEmail", "Acme.SendPigeon", 1)).Item().Get("id").Str()
	b := c.visit(t, adminToken, "/proposals")
	b.Sees("Ship order today", "Return notice")
	b.Inspect("queue")

	// The workflow moves on while the page is open.
	b.Click("Ship order today")
	b.Click("Apply")
	apply(admin, approve(admin, rename(admin, "ship-order", "Dispatch order"))).OK()
	b.Click("Save as draft")
	b.Sees("This proposal is stale", "Changed in the workflow since", "Dispatch order")
	same(t, "a stale proposal can be applied", b.Offers("Apply"), false)
	b.Inspect("review-stale")

	b.Click("Reject")
	b.Type("Reason", "Someone was quicker.")
	b.Click("Reject proposal")
	b.Sees("Rejected by admin")
	same(t, "reason", admin.Get("/ai/proposals/"+late).OK().Get("rejectionReason").Str(), "Someone was quicker.")

	b.Go(c.URL + "/proposals/" + blocked)
	b.Sees("Blocked by errors", "Acme.SendPigeon")
	same(t, "a blocked proposal can be approved", b.Offers("Approve"), false)
	b.Has(`.node[data-id="mail"] .node-findings.danger`)
	b.Click("mail")
	b.Has(`.node[data-id="mail"][data-selected="true"]`)
	b.Inspect("review-blocked")
}

func (c console) nestedGraph(t *testing.T) {
	const draft = `{"name": "Nested", "root": {"type": "Elsa.Sequence", "activities": [
		{"id": "first", "type": "Elsa.WriteLine"},
		{"id": "check", "type": "Elsa.If", "then": {"id": "inner", "type": "Elsa.WriteLine"}}]}}`
	id := c.As(adminToken).In(t).Invoke("workflows.proposeCreate", `{"rationale":"The root has no id.","draft":%s}`, draft).Item().Get("id").Str()
	b := c.visit(t, adminToken, "/proposals/"+id)
	same(t, "activities", b.marked("Added"), "check first inner root")
	same(t, "containers", fmt.Sprint(b.Texts(`.node[data-container="true"] strong`)), "[root check]")
	same(t, "the sequence's connections", len(b.Texts(".edge")), 1)
}

// branchingDraft has a decision at every fifth activity, some of which loop back.
func branchingDraft(size int) string {
	var activities, connections []string
	connect := func(from, to int, port string) {
		if to < size {
			connections = append(connections, fmt.Sprintf(`{"from":"step%d","to":"step%d","port":%q}`, from, to, port))
		}
	}
	for i := range size {
		if i%5 != 1 {
			activities = append(activities, fmt.Sprintf(`{"id":"step%d","type":"Elsa.WriteLine","inputs":{"text":"Step %[1]d"}}`, i))
			connect(i, i+1, "Done")
			continue
		}
		activities = append(activities, fmt.Sprintf(`{"id":"step%d","type":"Elsa.FlowDecision","inputs":{"condition":true}}`, i))
		connect(i, i+1, "True")
		if i%25 == 21 {
			connect(i, i-12, "False")
		} else {
			connect(i, i+3, "False")
		}
	}
	return fmt.Sprintf(`{"name":"Big","activities":[%s],"connections":[%s]}`, strings.Join(activities, ","), strings.Join(connections, ","))
}

// nodesInView lists the activities that lie wholly within the graph's frame.
const nodesInView = `(frame => [...document.querySelectorAll(".node")].filter(e => {
	const box = e.getBoundingClientRect();
	return box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
}).map(e => e.dataset.id))(document.querySelector(".graph-frame").getBoundingClientRect())`

func (c console) bigGraph(t *testing.T) {
	id := c.As(adminToken).In(t).Invoke("workflows.proposeCreate", `{"rationale":"Long.","draft":%s}`, branchingDraft(200)).Item().Get("id").Str()
	b := c.visit(t, adminToken, "/proposals/"+id)
	type point struct{ X, Y, Width float64 }
	place := func() point {
		b.nextFrame()
		return evaluate[point](b, `(({x, y, width}) => ({X: x, Y: y, Width: width}))(document.querySelector('[data-id="step199"]').getBoundingClientRect())`)
	}
	b.Has(".node")
	b.Await(nodesInView + `.includes("step0")`)
	same(t, "it opens large enough to read", place().Width > 150, true)
	same(t, "activities that overlap", evaluate[int](b, `[...document.querySelectorAll(".node")].map(e => e.getBoundingClientRect())
		.filter((a, _, all) => all.some(b => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length`), 0)

	b.Click("Show all")
	b.Await(nodesInView + ".length === 200")
	b.Choose("Go to activity", "step199")
	b.Await(nodesInView + `.includes("step199")`)
	start := place()
	same(t, "it is large enough to read", start.Width > 150, true)

	b.do(chromedp.DragAndDropXY(300, 300, 360, 400))
	dragged := place()
	same(t, "a drag pans by", fmt.Sprintf("%.0f %.0f", dragged.X-start.X, dragged.Y-start.Y), "60 100")
	b.Press(kb.ArrowDown)
	same(t, "an arrow key pans", place().Y < dragged.Y, true)
	b.Press("+")
	same(t, "plus zooms by", fmt.Sprintf("%.2f", place().Width/start.Width), "1.25")

	misspelt := strings.Replace(branchingDraft(60), `"text":"Step 59"`, `"txet":"Step 59"`, 1)
	id = c.As(adminToken).In(t).Invoke("workflows.proposeCreate", `{"rationale":"Wrong.","draft":%s}`, misspelt).Item().Get("id").Str()
	b.Go(c.URL + "/proposals/" + id)
	b.Has(".node")
	b.Await(nodesInView + `.includes("step59")`)
}
