package app

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weaver/weaver/host/api"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/telemetry"
)

func (a *App) openTelemetry(ctx context.Context, cfg *config.Config, hostID string) (err error) {
	s := &a.api
	s.Metrics = telemetry.Metrics(state{s})
	s.Tracer, err = telemetry.NewTracer(ctx, cfg.Tracing, hostID, a.Log.Named("tracing"))
	a.onClose(func() error { s.Tracer.Close(); return nil })
	return err
}

// state reports plugins and sources as they are at each scrape, from memory.
type state struct{ *api.Server }

var (
	pluginUp       = prometheus.NewDesc("weaver_plugin_up", "Whether a plugin can serve.", []string{"plugin"}, nil)
	pluginRestarts = prometheus.NewDesc("weaver_plugin_restarts_total", "Processes of a plugin that have failed.", []string{"plugin"}, nil)
	pluginCount    = prometheus.NewDesc("weaver_plugin_processes", "Processes of a plugin, by state.", []string{"plugin", "state"}, nil)
	sourceUp       = prometheus.NewDesc("weaver_source_up", "Whether a tenant's source can give a kind of data.", []string{"tenant", "data"}, nil)
)

func (state) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{pluginUp, pluginRestarts, pluginCount, sourceUp} {
		out <- desc
	}
}

func (s state) Collect(out chan<- prometheus.Metric) {
	up := func(desc *prometheus.Desc, reasonAgainst string, labels ...string) {
		value := 0.0
		if reasonAgainst == "" {
			value = 1
		}
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, plugin := range s.Registry.Snapshot().Plugins {
		// A refused binary is listed under its file's name, which may be any bytes.
		name := strings.ToValidUTF8(plugin.Name, "?")
		up(pluginUp, plugin.Unavailable(), name)
		out <- prometheus.MustNewConstMetric(pluginRestarts, prometheus.CounterValue, float64(plugin.Restarts), name)
		processes := map[string]float64{}
		for _, process := range plugin.Processes {
			processes[string(process.State)]++
		}
		for state, count := range processes {
			out <- prometheus.MustNewConstMetric(pluginCount, prometheus.GaugeValue, count, name, state)
		}
	}
	for _, t := range s.Tenants.All() {
		status := t.Source.Status()
		for _, data := range []source.Data{source.Activities, source.Definitions, source.Instances} {
			up(sourceUp, status.Unavailable[data], t.Name, string(data))
		}
	}
}
