package api

import (
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/enablement"
	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

func (s *Server) listPlugins(c *gin.Context, caller *auth.Caller) (any, error) {
	if err := caller.Require(auth.ManageTools); err != nil {
		return nil, err
	}
	w, err := window(c)
	if err != nil {
		return nil, err
	}
	page, err := sdk.PageOf(s.Registry.Snapshot().For(caller.Tenant).Plugins, sdk.Paging{Cursor: w.Cursor}, w.Limit)
	if err != nil {
		return nil, err
	}
	list := store.List[enablement.PluginStatus]{Items: make([]enablement.PluginStatus, len(page.Items)), Cursor: page.Cursor}
	for i, plugin := range page.Items {
		if list.Items[i], err = s.pluginStatus(caller, plugin); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s *Server) setPlugin(c *gin.Context, caller *auth.Caller) (any, error) {
	change, err := s.readChange(c, caller)
	if err != nil {
		return nil, err
	}
	plugin := s.Registry.Snapshot().For(caller.Tenant).Plugin(c.Param("name"))
	if plugin == nil {
		return nil, sdk.Errorf(sdk.NotFound, "There is no such plugin. weaver plugin list, or GET /ai/admin/plugins, lists them.")
	}
	if err := s.Enablement.SetPlugin(c.Request.Context(), caller, plugin, change); err != nil {
		return nil, s.withoutSecrets(caller, err)
	}
	return s.pluginStatus(caller, plugin)
}

func (s *Server) setTool(c *gin.Context, caller *auth.Caller) (any, error) {
	change, err := s.readChange(c, caller)
	if err != nil {
		return nil, err
	}
	tool := s.Registry.Snapshot().For(caller.Tenant).Tool(c.Param("name"))
	if tool == nil {
		return nil, sdk.Errorf(sdk.NotFound, "There is no such tool. weaver plugin list --json, or GET /ai/admin/plugins, lists them.")
	}
	if err := s.Enablement.SetTool(c.Request.Context(), caller, tool, change); err != nil {
		return nil, err
	}
	t, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return nil, err
	}
	return t.Grants().ToolStatus(tool), nil
}

// withoutSecrets redacts an error that may quote the settings that it refuses.
func (s *Server) withoutSecrets(caller *auth.Caller, refusal error) error {
	t, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return err
	}
	cause := sdk.AsError(refusal)
	return &sdk.Error{Code: cause.Code, Message: t.Redactor().Text(cause.Message)}
}

// readChange checks the permission first, so that only admins learn which plugins exist.
func (s *Server) readChange(c *gin.Context, caller *auth.Caller) (change enablement.Change, err error) {
	if err = caller.Require(auth.ManageTools); err == nil {
		err = s.readBody(c, &change)
	}
	// An admin who has just copied a binary means that one. Switching off waits for nothing.
	if err == nil && (change.Enabled == nil || *change.Enabled) {
		plugin, _, _ := strings.Cut(c.Param("name"), ".")
		s.Registry.CatchUp(c.Request.Context(), plugin)
	}
	return change, err
}

func (s *Server) pluginStatus(caller *auth.Caller, plugin *registry.Plugin) (enablement.PluginStatus, error) {
	t, err := s.Tenants.Get(caller.Tenant)
	if err != nil {
		return enablement.PluginStatus{}, err
	}
	status := t.Grants().Status(plugin, caller)
	// These can quote what a plugin wrote.
	redactor := t.Redactor()
	status.Reason, status.LastFailure = redactor.Text(status.Reason), redactor.Text(status.LastFailure)
	return status, nil
}
