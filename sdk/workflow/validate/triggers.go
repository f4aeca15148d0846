package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// triggers checks the activities that are marked to start the workflow, and one that opens a sequence.
func (c *checker) triggers(activities []*workflow.Activity) {
	for _, a := range activities {
		if !a.CanStartWorkflow() {
			continue
		}
		if d := c.descriptor(a); d != nil && !d.IsTrigger() && a.MissingType() == "" {
			c.report(at(a, ""), finding{
				code: CodeTriggerCannotStart, severity: workflow.Warning,
				message: a.Type + " is not a trigger, so canStartWorkflow does not make it start the workflow.",
				fix:     "Begin with a trigger, such as Elsa.HttpEndpoint, Elsa.Cron or Elsa.Event, or clear canStartWorkflow.",
			})
		}
	}
	first := activities[0]
	for first.Type == sequenceType && len(first.Children) > 0 {
		first = first.Children[0]
	}
	c.unarmedTrigger(first)
}

// unarmedTrigger reports a trigger that stands at a beginning without being allowed to start the workflow.
// It is no error, since a workflow that something else starts may open by waiting.
func (c *checker) unarmedTrigger(a *workflow.Activity) {
	if c.descriptor(a).IsTrigger() && !a.CanStartWorkflow() {
		c.report(at(a, ""), finding{
			code: CodeTriggerCannotStart, severity: workflow.Warning,
			message: fmt.Sprintf("The trigger %s does not start the workflow; it only waits in an instance that is already running.", quote(a.ID)),
			fix:     "Set canStartWorkflow to true.",
		})
	}
}

// routes checks that no two HTTP triggers answer the same request.
func (c *checker) routes(activities []*workflow.Activity) {
	if !slices.ContainsFunc(activities, func(a *workflow.Activity) bool { return a.Type == endpointType }) {
		return
	}
	own := c.doc.Routes()
	first := make(map[string]workflow.Route, len(own))
	for _, route := range own {
		key := RouteKey(route)
		if earlier, taken := first[key]; taken {
			c.routeClash(route, finding{other: earlier.ActivityID}, "the activity "+quote(earlier.ActivityID))
		} else {
			first[key] = route
		}
	}
	for _, other := range c.env.Routes {
		if route, taken := first[RouteKey(other)]; taken && (other.DefinitionID != route.DefinitionID || route.DefinitionID == "") {
			f, rival := finding{about: other.DefinitionID}, "the workflow "+quote(other.DefinitionID)
			if c.env.RoutesArePresumed {
				f.severity, rival = workflow.Warning, rival+", so one server cannot publish both"
			}
			c.routeClash(route, f, rival)
		}
	}
}

func (c *checker) routeClash(route workflow.Route, f finding, rival string) {
	if isHidden(route.Path) || isHidden(route.Method) {
		return
	}
	f.code, f.about = CodeRouteClash, f.about+" "+RouteKey(route)
	f.message = fmt.Sprintf("%s on this path is already served by %s.", shorten(route.Method), rival)
	f.fix = "Choose another path or method."
	if a := c.byID[route.ActivityID]; a != nil {
		c.report(at(a, "path"), f)
	} else { // Only a root can lack an id.
		c.report(site{path: "$.root.path", key: "path"}, f)
	}
}

// RouteKey is the same for routes that clash. Like routing, it ignores case and the names
// of parameters. Constraints such as {id:int} stay.
func RouteKey(route workflow.Route) string {
	path := strings.ToLower(route.Path)
	if strings.Contains(path, "{") {
		segments := strings.Split(path, "/")
		for i, segment := range segments {
			if name, ok := strings.CutPrefix(segment, "{"); ok {
				segments[i] = "{" + name[identifierLength(name):]
			}
		}
		path = strings.Join(segments, "/")
	}
	return route.Method + " " + path
}
