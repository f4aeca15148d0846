package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// operation is one kind of edit. Its arguments beside "op" are the required and the optional keys.
type operation struct {
	required, optional []string
	apply              func(*editor, *jsontree.Node) error
}

var (
	placeKeys  = []string{"parentId", "port", "index"}
	operations = map[string]operation{
		"addActivity":     {[]string{"activity"}, placeKeys, (*editor).addActivity},
		"insertActivity":  {[]string{"activity", "from", "to"}, []string{"port", "outcome"}, (*editor).insertActivity},
		"removeActivity":  {[]string{"activityId"}, []string{"reconnect"}, (*editor).removeActivity},
		"replaceActivity": {[]string{"activityId", "activity"}, nil, (*editor).replaceActivity},
		"moveActivity":    {[]string{"activityId"}, placeKeys, (*editor).moveActivity},
		"renameActivity":  {[]string{"activityId", "newId"}, nil, (*editor).renameActivity},
		"connect":         {[]string{"from", "to"}, []string{"port"}, (*editor).connect},
		"disconnect":      {[]string{"from", "to"}, []string{"port"}, (*editor).disconnect},
		"setInput":        {[]string{"activityId", "input"}, []string{"value"}, (*editor).setInput},
		"clearInput":      {[]string{"activityId", "input"}, nil, (*editor).clearInput},
		"bindOutput":      {[]string{"activityId", "output", "variable"}, nil, (*editor).bindOutput},
		"unbindOutput":    {[]string{"activityId", "output"}, nil, (*editor).unbindOutput},
		"setProperty":     {[]string{"name"}, []string{"value", "activityId"}, (*editor).setProperty},
		"setOption":       {[]string{"name"}, []string{"value"}, (*editor).setOption},

		"setVariable":          {[]string{"name"}, fieldKeys(variableFields[1:], "activityId"), declare("variables")},
		"renameVariable":       {[]string{"name", "newName"}, []string{"activityId"}, (*editor).renameVariable},
		"removeVariable":       {[]string{"name"}, []string{"activityId"}, undeclare("variables")},
		"setWorkflowInput":     {[]string{"name"}, fieldKeys(argumentFields[1:]), declare("inputs")},
		"removeWorkflowInput":  {[]string{"name"}, nil, undeclare("inputs")},
		"setWorkflowOutput":    {[]string{"name"}, fieldKeys(argumentFields[1:]), declare("outputs")},
		"removeWorkflowOutput": {[]string{"name"}, nil, undeclare("outputs")},
	}
)

// OperationNames returns the values that "op" may have, sorted.
func OperationNames() []string { return slices.Sorted(maps.Keys(operations)) }

// editor applies operations to the compact form of a document.
type editor struct {
	*merger
	draft *jsontree.Node
	root  *entry
	byID  map[string][]*entry
	index int // of the current operation
}

// entry is where a compact activity stands.
type entry struct {
	node, holder *jsontree.Node
	parent       *entry
}

func (e *entry) id() string { return e.node.Get("id").Str() }

func (m *merger) applyOperations(list []*jsontree.Node) error {
	all := jsontree.NewArray(list...).Clone()
	e := &editor{merger: m, draft: m.read(all), byID: map[string][]*entry{}}
	e.root = e.register(e.draft.Get("rootActivity"), e.draft, nil)
	m.edited.touches, m.edited.connectedBy, m.linkedBy = map[string][]touch{}, map[string]int{}, map[link]int{}
	for i, op := range all.Items {
		e.index = i
		if err := e.apply(op); err != nil {
			return &OperationError{Index: i, Op: op.Get("op").Str(), Err: err}
		}
	}
	m.mergeWorkflow(e.draft)
	return nil
}

func (e *editor) apply(op *jsontree.Node) error {
	kind, ok := operations[op.Get("op").Str()]
	if !ok {
		return fmt.Errorf(`"op" must be one of %s%s`, strings.Join(OperationNames(), ", "), didYouMean(op.Get("op").Str(), OperationNames()))
	}
	usage := "it takes " + strings.Join(slices.Concat(kind.required, kind.optional), ", ")
	for _, m := range op.Members {
		if !hasFold(kind.required, m.Key) && !hasFold(kind.optional, m.Key) && !strings.EqualFold(m.Key, "op") && !m.Value.Is(jsontree.Null) {
			return fmt.Errorf("it has no argument %q; %s", m.Key, usage)
		}
	}
	for _, key := range kind.required {
		switch value := op.Get(key); {
		case key == "activity" && !value.Get("type").Is(jsontree.String):
			return errors.New(`"activity" must be an activity with a "type"`)
		case key != "activity" && value.Str() == "":
			return fmt.Errorf("%q must be given, as a string; %s", key, usage)
		}
	}
	return kind.apply(e, op)
}

func didYouMean(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return fmt.Sprintf(" (did you mean %q?)", closest)
	}
	return ""
}

func (e *editor) register(node, holder *jsontree.Node, parent *entry) *entry {
	a := &entry{node: node, holder: holder, parent: parent}
	e.byID[a.id()] = append(e.byID[a.id()], a)
	e.registerChildren(a)
	return a
}

func (e *editor) registerChildren(a *entry) {
	eachChild(a.node, func(child, holder *jsontree.Node) { e.register(child, holder, a) })
}

func (e *editor) unregister(node *jsontree.Node) {
	id := node.Get("id").Str()
	if e.byID[id] = slices.DeleteFunc(e.byID[id], func(a *entry) bool { return a.node == node }); len(e.byID[id]) == 0 {
		delete(e.byID, id)
	}
	eachChild(node, func(child, _ *jsontree.Node) { e.unregister(child) })
}

func (e *editor) find(id string) (*entry, error) {
	switch found := e.byID[id]; len(found) {
	case 0:
		return nil, fmt.Errorf("there is no activity with the id %q%s", id, e.hint(id))
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%d activities have the id %q; give each its own", len(found), id)
	}
}

// hint sees through an activity's name or label used in place of its id.
func (e *editor) hint(id string) string {
	ids := slices.Sorted(maps.Keys(e.byID))
	for _, candidate := range ids {
		node := e.byID[candidate][0].node
		if hasFold([]string{node.Get("name").Str(), node.Get("displayText").Str()}, id) {
			return fmt.Sprintf(" (the activity of that name has the id %q)", candidate)
		}
	}
	return didYouMean(id, ids)
}

// target returns the activity that an operation names.
func (e *editor) target(op *jsontree.Node) (*entry, error) {
	return e.find(op.Get("activityId").Str())
}

// touch blames the current operation for faults in one key of an activity or, with no key, in it and its descendants.
func (e *editor) touch(activity *jsontree.Node, key string) {
	id := activity.Get("id").Str()
	e.edited.touches[id] = append(e.edited.touches[id], touch{e.index, key})
	if key == "" {
		eachChild(activity, func(child, _ *jsontree.Node) { e.touch(child, "") })
	}
}

// owner returns the activity that an operation names or, if it names none, the workflow.
func (e *editor) owner(op *jsontree.Node) (*jsontree.Node, error) {
	if op.Get("activityId").Str() == "" {
		return e.draft, nil
	}
	a, err := e.target(op)
	if err != nil {
		return nil, err
	}
	return a.node, nil
}

func (e *editor) descriptor(a *entry) *Descriptor {
	return e.catalog.Resolve(a.node.Get("type").Str(), a.node.Get("version").Int())
}
