package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

var errNoValue = errors.New(`"value" must be given; null clears it`)

func (e *editor) setInput(op *jsontree.Node) error {
	if op.Get("value") == nil {
		return errNoValue
	}
	_, err := e.replaceInput(op, op.Get("value"))
	return err
}

func (e *editor) clearInput(op *jsontree.Node) error {
	known, err := e.replaceInput(op, &jsontree.Node{})
	if err == nil && !known {
		return fmt.Errorf("activity %q has no input %q", op.Get("activityId").Str(), op.Get("input").Str())
	}
	return err
}

// replaceInput reports whether the activity had the input or its type describes it.
func (e *editor) replaceInput(op, value *jsontree.Node) (known bool, err error) {
	a, err := e.target(op)
	if err != nil {
		return false, err
	}
	inputs := ensure(a.node, "inputs", jsontree.Object)
	key := inputKey(e.descriptor(a), inputs, op.Get("input").Str())
	e.touch(a.node, key)
	known = inputs.Get(key) != nil || e.descriptor(a).Input(key) != nil
	if i := strings.IndexAny(key, ".["); i > 0 && !known {
		return false, fmt.Errorf("a part of an input cannot be set alone; name the input %q, and give its whole value", key[:i])
	}
	if !hasFold(structuredKeys, key) {
		inputs.Set(key, value)
		return known, nil
	}
	// Cases hold activities, and those that are written again keep what the compact form hides.
	reusable := originPool{}
	eachChild(a.node, func(child, _ *jsontree.Node) {
		e.unregister(child)
		e.release(child, reusable)
	})
	inputs.Set(key, value)
	eachChild(a.node, func(child, _ *jsontree.Node) { e.adopt(child, reusable) })
	e.registerChildren(a)
	return known, nil
}

func (e *editor) bindOutput(op *jsontree.Node) error {
	a, err := e.target(op)
	if err == nil {
		e.touch(a.node, op.Get("output").Str())
		ensure(a.node, "outputs", jsontree.Object).Set(op.Get("output").Str(), op.Get("variable"))
	}
	return err
}

func (e *editor) unbindOutput(op *jsontree.Node) error {
	a, err := e.target(op)
	if err != nil {
		return err
	}
	name := op.Get("output").Str()
	if a.node.Get("outputs", name) == nil && e.descriptor(a).Output(name) == nil {
		return fmt.Errorf("activity %q has no output %q", a.id(), name)
	}
	a.node.Get("outputs").Delete(name)
	// A later binding starts afresh, without this one's converter.
	if stored := e.origins[a.node].stored; bindingTarget(stored.Get(name)) != "" {
		stored.Delete(name)
	}
	return nil
}

var (
	workflowProperties = fieldKeys(workflowFields, "options", "start")
	activityProperties = fieldKeys(activityFields, "canStartWorkflow", "runAsynchronously", "version", "customProperties", "start")
)

func (e *editor) setProperty(op *jsontree.Node) error {
	owner, err := e.owner(op)
	if err != nil {
		return err
	}
	name, value, allowed := op.Get("name").Str(), op.Get("value"), activityProperties
	if owner == e.draft {
		allowed = workflowProperties
	}
	switch {
	case value == nil:
		return errNoValue
	case owner == e.draft && hasFold(optionKeys, name):
		return e.setOption(op)
	case !hasFold(allowed, name):
		return fmt.Errorf("%q cannot be set; the properties here are %s", name, strings.Join(allowed, ", "))
	case owner == e.draft && isEmpty(value) && hasFold([]string{"name", "toolVersion"}, name):
		return fmt.Errorf("a workflow's %s cannot be cleared", name)
	case strings.EqualFold(name, "start") && isComposite(value) || isActivity(value):
		return fmt.Errorf("%s cannot hold an activity", name)
	case owner == e.draft && strings.EqualFold(name, "start"):
		owner = e.root.node
	case owner == e.draft && strings.EqualFold(name, "customProperties") && value.Is(jsontree.Null):
		value = jsontree.NewObject()
	}
	e.touch(owner, name)
	owner.Set(spelled(allowed, name), value)
	return nil
}

func (e *editor) setOption(op *jsontree.Node) error {
	if op.Get("value") == nil {
		return errNoValue
	}
	ensure(e.draft, "options", jsontree.Object).Set(spelled(optionKeys, op.Get("name").Str()), op.Get("value"))
	return nil
}

// declare adds an entry to a list of declarations, or changes the given fields of the one with that name.
func declare(key string) func(*editor, *jsontree.Node) error {
	return func(e *editor, op *jsontree.Node) error {
		owner, err := e.owner(op)
		if err != nil {
			return err
		}
		list := ensure(owner, key, jsontree.Array)
		i := slices.IndexFunc(list.Items, named(op.Get("name").Str()))
		if i < 0 {
			i, list.Items = len(list.Items), append(list.Items, jsontree.NewObject())
		}
		for _, m := range op.Members {
			if !hasFold([]string{"op", "activityId"}, m.Key) {
				list.Items[i].Set(m.Key, m.Value)
			}
		}
		return nil
	}
}

func undeclare(key string) func(*editor, *jsontree.Node) error {
	return func(e *editor, op *jsontree.Node) error {
		owner, err := e.owner(op)
		if err != nil {
			return err
		}
		list := ensure(owner, key, jsontree.Array)
		if i := slices.IndexFunc(list.Items, named(op.Get("name").Str())); i >= 0 {
			list.Items = slices.Delete(list.Items, i, i+1)
			return nil
		}
		return notDeclared(key, op.Get("name").Str(), list.Items)
	}
}

func notDeclared(key, name string, declarations []*jsontree.Node) error {
	var names []string
	for _, declaration := range declarations {
		names = append(names, declaration.Get("name").Str())
	}
	return fmt.Errorf("none of the %s is named %q%s", key, name, didYouMean(name, names))
}

func named(name string) func(*jsontree.Node) bool {
	return func(declaration *jsontree.Node) bool { return declaration.Get("name").Str() == name }
}
