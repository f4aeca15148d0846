package elsa

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/weaver/weaver/host/source/decode"
)

// labelCache spares a request per draft in each sync: Elsa gives labels only one version at a time.
type labelCache struct {
	mu     sync.Mutex
	period int
	// byVersion holds label ids.
	byVersion map[string][]string
}

func (c *labelCache) get(period int, versionID string) ([]string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids, ok := c.byVersion[versionID]
	return ids, ok && c.period == period
}

func (c *labelCache) put(period int, versionID string, ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byVersion == nil || c.period != period {
		c.period, c.byVersion = period, map[string][]string{}
	}
	c.byVersion[versionID] = ids
}

func (s *Source) readLabelNames(ctx context.Context) (map[string]string, error) {
	rows, _, err := s.rows(ctx, request{path: "/labels", query: url.Values{"page": {"0"}, "pageSize": {"10000"}}, permission: readLabels})
	names := make(map[string]string, len(rows))
	for _, row := range rows {
		names[row.Get("id").Str()] = row.Get("name").Str()
	}
	return names, err
}

func listLabelsOf(versionID string) request {
	return request{path: "/workflow-definitions/" + url.PathEscape(versionID) + "/labels", permission: readDefinitionLabels}
}

// labelsOf returns the sorted names of a version's labels: none if the server has none or withholds them.
func (s *Source) labelsOf(ctx context.Context, st *state, versionID string, fresh bool) ([]string, error) {
	if len(st.labels) == 0 || !addressable(versionID) {
		return nil, nil
	}
	ids, cached := s.labels.get(s.period(), versionID)
	if fresh || !cached {
		reply, err := s.get(ctx, listLabelsOf(versionID))
		if status := statusOf(err); err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
			return nil, err
		}
		ids = decode.Strings(reply.Get("items"))
		s.labels.put(s.period(), versionID, ids)
	}
	var names []string
	for _, id := range ids {
		if name := st.labels[id]; name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
