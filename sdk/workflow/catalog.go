package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Catalog is the set of activity types that a server has installed. Make one
// with ParseCatalog or NewCatalog, and do not change it once it is shared.
// A nil *Catalog knows no type.
type Catalog struct {
	// Descriptors are ordered by type name, then from the highest version down.
	Descriptors []*Descriptor `json:"items"`
	// Syntaxes are the server's expression types. Nil means that they are unknown.
	Syntaxes []string `json:"syntaxes,omitzero"`
	// Warnings name the descriptors that were left out, and why.
	Warnings []string `json:"warnings,omitzero"`

	versions map[string][]*Descriptor
}

// maxCatalogWarnings keeps a file full of bad entries from flooding every result.
const maxCatalogWarnings = 20

// NewCatalog indexes descriptors. Of several with one type name and version it keeps
// the one that describes the most properties, or else the first.
func NewCatalog(descriptors ...*Descriptor) *Catalog {
	size := func(d *Descriptor) int { return len(d.Inputs) + len(d.Outputs) + len(d.Ports) }
	sorted := slices.Clone(descriptors)
	slices.SortStableFunc(sorted, func(a, b *Descriptor) int {
		return cmp.Or(strings.Compare(a.TypeName, b.TypeName), cmp.Compare(b.Version, a.Version), size(b)-size(a))
	})
	c := &Catalog{versions: make(map[string][]*Descriptor, len(sorted))}
	for _, d := range sorted {
		if known := c.versions[d.TypeName]; len(known) > 0 && known[len(known)-1].Version == d.Version {
			c.warn(fmt.Sprintf("Activity %s version %d is described more than once; the fullest description is used.", d.TypeName, d.Version))
			continue
		}
		c.Descriptors = append(c.Descriptors, d)
		c.versions[d.TypeName] = append(c.versions[d.TypeName], d)
	}
	return c
}

// ParseCatalog reads Elsa's reply to GET /descriptors/activities, a bare array of
// descriptors, or an encoded Catalog. A descriptor that cannot be used becomes a warning.
func ParseCatalog(data []byte) (*Catalog, error) {
	read := map[*jsontree.Node]*Descriptor{}
	tree, err := jsontree.ParseFileFunc(data, func(object *jsontree.Node) *jsontree.Node {
		place := jsontree.NewObject()
		read[place] = readDescriptor(object)
		return place
	})
	if err != nil {
		return nil, err
	}
	items := cmp.Or(tree.Get("items"), tree)
	if !items.Is(jsontree.Array) {
		return nil, errors.New(`this is not a list of activity descriptors: expected {"items": [...]} or an array`)
	}
	var descriptors []*Descriptor
	var skipped []string
	for i, item := range items.Items {
		d := read[item]
		if d == nil {
			skipped = append(skipped, fmt.Sprintf("Activity descriptor %d of %d is left out: it has no typeName.", i+1, len(items.Items)))
			continue
		}
		descriptors = append(descriptors, d)
	}
	c := NewCatalog(descriptors...)
	for _, warning := range tree.Get("warnings").List() {
		c.warn(warning.Str())
	}
	for _, warning := range skipped {
		c.warn(warning)
	}
	for _, syntax := range tree.Get("syntaxes").List() {
		c.Syntaxes = append(c.Syntaxes, syntax.Str())
	}
	return c, nil
}

// UnmarshalJSON lets a Catalog be a field of a decoded struct.
func (c *Catalog) UnmarshalJSON(data []byte) error {
	parsed, err := ParseCatalog(data)
	if err == nil {
		*c = *parsed
	}
	return err
}

func (c *Catalog) warn(warning string) {
	switch {
	case len(c.Warnings) < maxCatalogWarnings:
		c.Warnings = append(c.Warnings, warning)
	case len(c.Warnings) == maxCatalogWarnings:
		c.Warnings = append(c.Warnings, "More activity descriptors have faults.")
	}
}

// Versions returns every installed version of a type, highest first. Like Elsa, it matches the name exactly.
func (c *Catalog) Versions(typeName string) []*Descriptor {
	if c == nil {
		return nil
	}
	return c.versions[typeName]
}

// Find returns one version of a type, or nil. Version 0 means the highest.
func (c *Catalog) Find(typeName string, version int) *Descriptor {
	for _, d := range c.Versions(typeName) {
		if version == 0 || d.Version == version {
			return d
		}
	}
	return nil
}

// Resolve returns the descriptor that Elsa would load an activity with: that of its version, or else the highest.
func (c *Catalog) Resolve(typeName string, version int) *Descriptor {
	return cmp.Or(c.Find(typeName, version), c.Find(typeName, 0))
}

// ClosestType returns the installed type that a wrong type name most likely means, or "".
// It sees through a wrong or missing namespace, a display name and a typo.
func (c *Catalog) ClosestType(typeName string) string {
	if c == nil || typeName == "" {
		return ""
	}
	lastPart := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	names := make([]string, len(c.Descriptors))
	for i, d := range c.Descriptors {
		if strings.EqualFold(d.TypeName, typeName) || d.IsBrowsable && strings.EqualFold(d.DisplayName, typeName) {
			return d.TypeName
		}
		names[i] = lastPart(d.TypeName)
	}
	name := Closest(lastPart(typeName), names)
	vendor, _, qualified := strings.Cut(typeName, ".")
	var namesakes []string
	for i, d := range c.Descriptors {
		// A name that is merely like one of another vendor's is no slip.
		if names[i] == name && name != "" && (strings.EqualFold(name, lastPart(typeName)) || !qualified || Closest(vendor, []string{d.vendor()}) != "") {
			namesakes = append(namesakes, d.TypeName)
		}
	}
	if len(namesakes) == 0 {
		return ""
	}
	return cmp.Or(Closest(typeName, namesakes), namesakes[0])
}
