package workflow

import (
	"math"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Sizes on Studio's canvas, in pixels.
const (
	boxWidth   = 220
	boxHeight  = 60
	portHeight = 80 // that an embedded child adds
	columnGap  = 100
	rowGap     = 60
	largestBox = 2000
	cellSize   = 240 // of the grid that finds boxes near one another
)

type box struct{ x, y, width, height int }

func (b box) overlaps(o box) bool {
	const margin = 20
	return b.x < o.x+o.width+margin && o.x < b.x+b.width+margin && b.y < o.y+o.height+margin && o.y < b.y+b.height+margin
}

// canvas places activities without moving those that are already on it.
type canvas struct {
	boxes        map[string]box // by activity id
	cells        map[[2]int][]box
	before, next map[string][]string // neighbours by connection
	// firstFree remembers how far down a search from some box got, so that a wide fan-out stays linear.
	firstFree map[box]int
	corner    box // where an activity with no placed neighbour goes
}

// layOut gives a position to each child of a flowchart that needs one, left to right along the connections.
func layOut(flowchart *Activity, needsPlace func(*Activity) bool) {
	if !slices.ContainsFunc(flowchart.Children, needsPlace) {
		return
	}
	c := &canvas{
		boxes: map[string]box{}, cells: map[[2]int][]box{}, firstFree: map[box]int{},
		before: map[string][]string{}, next: map[string][]string{},
	}
	for _, node := range flowchart.Node.Get("connections").List() {
		l := storedLink(node)
		c.next[l.from], c.before[l.to] = append(c.next[l.from], l.to), append(c.before[l.to], l.from)
	}
	var pending []*Activity
	for _, a := range flowchart.Children {
		if needsPlace(a) {
			pending = append(pending, a)
			continue
		}
		b := boxOf(a)
		if len(c.boxes) == 0 {
			c.corner = b
		}
		c.corner.x, c.corner.y = min(c.corner.x, b.x), max(c.corner.y, b.y+b.height+rowGap)
		c.occupy(a.ID, b)
	}
	for _, a := range c.inFlowOrder(pending) {
		b := c.free(c.preferred(a))
		c.occupy(a.ID, b)
		ensure(ensure(a.Node, "metadata", jsontree.Object), "designer", jsontree.Object).
			Set("position", objectFor(2).Set("x", jsontree.NewInt(b.x)).Set("y", jsontree.NewInt(b.y))).
			Set("size", objectFor(2).Set("width", jsontree.NewInt(b.width)).Set("height", jsontree.NewInt(b.height)))
	}
}

// boxOf puts an activity without a position at the origin, as Studio does.
func boxOf(a *Activity) box {
	b := box{width: boxWidth, height: min(boxHeight+portHeight*len(a.Children), largestBox)}
	if a.Type == flowchartType || len(a.Children) > 0 && a.Children[0].Port == "activities" {
		b.height = boxHeight // A container is drawn closed.
	}
	if p := a.position(); p != nil {
		b.x, b.y = int(p.X), int(p.Y)
	}
	size := a.Node.Get("metadata", "designer", "size")
	if width, height := coordinate(size.Get("width").Str()), coordinate(size.Get("height").Str()); width > 0 && height > 0 {
		b.width, b.height = min(int(math.Ceil(width)), largestBox), min(int(math.Ceil(height)), largestBox)
	}
	return b
}

// inFlowOrder sorts activities so that each follows those that lead to it, loops aside.
func (c *canvas) inFlowOrder(pending []*Activity) []*Activity {
	waiting := pool[string, *Activity]{}
	for _, a := range pending {
		waiting.put(a.ID, a)
	}
	// The reverse of the order in which a depth-first search finishes activities is the order wanted.
	var finished []*Activity
	var visit func(id string)
	visit = func(id string) {
		if a, ok := waiting.take(id); ok {
			for _, next := range slices.Backward(c.next[id]) {
				visit(next)
			}
			finished = append(finished, a)
		}
	}
	startsFlow := func(a *Activity) bool {
		return len(c.before[a.ID]) == 0 || slices.ContainsFunc(c.before[a.ID], func(id string) bool {
			_, placed := c.boxes[id]
			return placed
		})
	}
	for _, a := range slices.Backward(slices.DeleteFunc(slices.Clone(pending), func(a *Activity) bool { return !startsFlow(a) })) {
		visit(a.ID)
	}
	// What is left is reached only through a loop.
	for _, a := range pending {
		visit(a.ID)
	}
	slices.Reverse(finished)
	return finished
}

// preferred is right of what leads to the activity, or else left of what follows it.
func (c *canvas) preferred(a *Activity) box {
	b := boxOf(a)
	b.x, b.y = c.corner.x, c.corner.y
	follows := false
	for _, id := range c.before[a.ID] {
		from, placed := c.boxes[id]
		switch right := from.x + from.width + columnGap; {
		case placed && follows:
			b.x, b.y = max(b.x, right), min(b.y, from.y)
		case placed:
			b.x, b.y, follows = right, from.y, true
		}
	}
	for _, id := range c.next[a.ID] {
		to, placed := c.boxes[id]
		if placed && !follows {
			b.x, b.y = to.x-columnGap-b.width, to.y
			break
		}
		if start := b.x - columnGap - boxWidth; placed && to.x > start && to.x < b.x+b.width {
			b.x = (start + to.x) / 2 // There is no room in line, so go below the gap.
			break
		}
	}
	return b
}

// free slides a box down until it covers no other.
func (c *canvas) free(b box) box {
	start := b
	if y, ok := c.firstFree[start]; ok {
		b.y = y
	}
	for moved := true; moved; {
		moved = false
		b.eachCell(func(cell [2]int) {
			for _, other := range c.cells[cell] {
				if b.overlaps(other) {
					b.y, moved = other.y+other.height+rowGap, true
				}
			}
		})
	}
	c.firstFree[start] = b.y
	return b
}

func (c *canvas) occupy(id string, b box) {
	c.boxes[id] = b
	b.eachCell(func(cell [2]int) { c.cells[cell] = append(c.cells[cell], b) })
}

// eachCell visits the cells that the box and the gap around it touch.
func (b box) eachCell(visit func([2]int)) {
	for x := b.x / cellSize; x <= (b.x+b.width+rowGap)/cellSize; x++ {
		for y := b.y / cellSize; y <= (b.y+b.height+rowGap)/cellSize; y++ {
			visit([2]int{x, y})
		}
	}
}
