package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func mustParse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func TestDiagnosisFitsWhateverItHolds(t *testing.T) {
	for _, unit := range []string{"a", `"`, "\x01", "語"} {
		for _, length := range []int{10, 300, 2000} {
			text := strings.Repeat(unit, length)
			value := jsontree.NewObject().Set(text, jsontree.NewArray(slices.Repeat([]*jsontree.Node{jsontree.NewString(text)}, 3)...))
			who := subject{text, text, text, text, slices.Repeat([]input{{text, "JavaScript", jsontree.NewString(text), value}}, 20)}
			brief := briefFault{text, text, 2}
			d := diagnosis{
				InstanceID: text, DefinitionID: text, WorkflowName: text, CorrelationID: text, ParentInstanceID: text, Variables: value,
				Fault:       &fault{subject: who, ExceptionType: text, ExceptionMessage: "boom " + text, Message: text, ThrownAt: text, Recurrence: &sdk.Recurrence{}},
				OtherFaults: slices.Repeat([]briefFault{brief}, 50), Path: slices.Repeat([]step{{text, text, text, 9}}, 400),
				Waiting: slices.Repeat([]wait{{subject: who, For: value, Child: &childRun{text, "Faulted", &brief}}}, 4),
			}
			result, err := d.fit(sdk.Result[any]{Summary: d.summary(), Warnings: slices.Repeat([]string{text}, 5)}, diagnosisBytes)
			data, encodeErr := jsontree.Encode(result)
			if err := errors.Join(err, encodeErr); err != nil {
				t.Fatal(err)
			}
			if len(data) > diagnosisBytes || !result.Truncated || !strings.Contains(string(data), `"exceptionMessage":"boom`) {
				t.Errorf("%d times %q gave %d bytes: %.300s", length, unit, len(data), data)
			}
		}
	}
}

func TestLongChainKeepsItsInnermostException(t *testing.T) {
	chain := &sdk.Exception{Message: "the cause"}
	for range 50 {
		chain = &sdk.Exception{Message: "wrapper", InnerException: chain}
	}
	var trim trimmer
	depth, e := 1, trim.exception(chain, 4000)
	for ; e.InnerException != nil; e = e.InnerException {
		depth++
	}
	if e.Message != "the cause" || depth != 5 || !trim.cut {
		t.Errorf("got %q at depth %d, cut %v", e.Message, depth, trim.cut)
	}
}

func TestZoom(t *testing.T) {
	call := &sdk.Call{Request: sdk.Request{Limits: sdk.Limits{MaxBytes: 65536}}}
	whole := mustParse(t, `{"variables": {"Order": {"lines": [1, {"sku": "A"}], "ship.to": {"city": "B"}, "note": null}}}`)
	for path, want := range map[string]string{
		"variables.Order.lines[1].sku": `"A"`, "$.variables.order.lines.0": `1`, "variables.Order.ship.to.city": `"B"`, "variables.Order.note": `null`,
	} {
		result, err := zoom(call, whole, path)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := jsontree.Encode(result.Items[0]); string(got) != fmt.Sprintf(`{"path":%q,"value":%s}`, path, want) {
			t.Errorf("got %s", got)
		}
	}
	for _, path := range []string{"variables.Ordre", "variables.Order.lines[2]", "variables.Order.lines[-1]"} {
		if _, err := zoom(call, whole, path); !errors.Is(err, sdk.NotFound) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
