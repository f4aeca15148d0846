package jsontree

// An arena allocates the parts of one tree in blocks.
type arena struct {
	nodes   blocks[Node]
	items   blocks[*Node]
	members blocks[Member]
}

func (a *arena) node(kind Kind, text string) *Node {
	n := &a.nodes.take(1)[0]
	n.Kind, n.Text = kind, text
	return n
}

// maxBlock is small, since a node that outlives its tree keeps its blocks alive.
const maxBlock = 128

// blocks hands out slices of blocks that grow with use.
type blocks[T any] struct {
	free  []T
	taken int
}

// take returns a slice without spare capacity, so that appending to it spares its neighbours.
func (b *blocks[T]) take(n int) []T {
	if n > len(b.free) {
		b.free = make([]T, max(n, min(b.taken, maxBlock)))
	}
	part := b.free[:n:n]
	b.free, b.taken = b.free[n:], b.taken+n
	return part
}

func (b *blocks[T]) copyOf(list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return append(b.take(len(list))[:0], list...)
}
