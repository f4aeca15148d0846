package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk"
)

// The minor releases of Elsa 3 whose API Weaver was written against.
const oldestElsa, newestElsa = 3, 8

const maxProblems = 10

var dataKinds = []source.Data{source.Activities, source.Definitions, source.Instances}

func (e *exam) sourceChecks() (checks []check) {
	for _, tenant := range slices.Sorted(maps.Keys(e.Tenants)) {
		checks = append(checks, check{"Tenant " + tenant, func(ctx context.Context, s *section) {
			if dir := e.Tenants[tenant].Source.Folder; dir != "" {
				e.checkFolder(s, dir)
			} else {
				e.checkElsa(ctx, s, tenant)
			}
		}})
	}
	return checks
}

func (e *exam) checkFolder(s *section, dir string) {
	if _, err := os.ReadDir(dir); err != nil {
		s.add(failed, "The source folder cannot be read: %v. Correct source.folder, or fill it with weaver pull.", err)
		return
	}
	status, lack := folder.Open(dir, e.log.Named("source")).Status(), warned
	if len(status.Unavailable) == len(dataKinds) {
		lack = failed
	}
	for _, data := range dataKinds {
		if reason := status.Unavailable[data]; reason != "" {
			s.add(lack, "%s", reason)
		} else {
			s.add(passed, "The %s in %s can be read.", data, dir)
		}
		problems := status.Problems[data]
		for _, problem := range problems[:min(len(problems), maxProblems)] {
			s.add(warned, "%s. Mend or remove the file.", strings.TrimSuffix(problem, "."))
		}
		if len(problems) > maxProblems {
			s.add(warned, "More files of %s need attention: %d. --verbose lists them.", data, len(problems)-maxProblems)
		}
	}
}

func (e *exam) checkElsa(ctx context.Context, s *section, tenant string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cfg := e.Tenants[tenant].Source.Elsa
	server := elsa.New(tenant, cfg, e.log.Named("source"))
	report, err := server.Check(ctx)
	if err != nil {
		s.add(failed, "Elsa at %s did not answer in %s. Check its load, and source.elsa.url.", cfg.URL, patience)
		return
	}
	if report.Version != "" || len(report.Faults) == 0 {
		checkVersion(s, cfg.URL, report.Version)
	}
	for _, fault := range report.Faults {
		s.add(failed, "%s (%s)", strings.TrimSuffix(fault, " Weaver keeps trying."), cfg.URL)
	}
	if report.TenantProof == "" {
		return
	}
	s.add(passed, "Elsa serves this tenant, as confirmed by %s.", report.TenantProof)
	proposes := slices.Contains(e.Tenants[tenant].Enable, "proposals")
	for _, permission := range report.Missing {
		lack := warned
		if slices.Contains([]string{sdk.ReadActivities, sdk.ReadDefinitions, sdk.ReadInstances}, permission.Name) || proposes && permission.Name == sdk.WriteDefinitions {
			lack = failed
		}
		s.add(lack, "Weaver's credential lacks %s, which it needs to %s. Grant it in Elsa.", permission.Name, permission.Purpose)
	}
	if len(report.Missing) == 0 {
		s.add(passed, "Weaver's credential has each permission that can be tested.")
	}
	for _, permission := range report.Untested {
		s.add(passed, "Not tested, since that would take a write: %s, needed to %s.", permission.Name, permission.Purpose)
	}
	e.checkSigningKey(ctx, s, tenant, server)
}

func checkVersion(s *section, url, version string) {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		s.add(warned, "Elsa at %s does not tell its version. Make sure that it is from 3.%d to 3.%d.", url, oldestElsa, newestElsa)
	} else if version = sdk.Clip(version, 40); major != 3 || minor < oldestElsa || minor > newestElsa {
		s.add(warned, "Elsa at %s is version %s, and this Weaver knows 3.%d to 3.%d. Upgrade the older of the two.", url, version, oldestElsa, newestElsa)
	} else {
		s.add(passed, "Elsa at %s is version %s.", url, version)
	}
}

// checkSigningKey signs in as the service user, and presents that token as Studio would present a person's.
func (e *exam) checkSigningKey(ctx context.Context, s *section, tenant string, server *elsa.Source) {
	cfg := e.Tenants[tenant].Source.Elsa
	if !slices.ContainsFunc(e.Auth.Elsa, func(signer config.ElsaAuth) bool { return slices.Contains(signer.Tenants, tenant) }) {
		return
	}
	if cfg.Username == "" {
		s.add(passed, "Not tested, since an API key gets no signed token: that auth.elsa has Elsa's signing key.")
		return
	}
	var caller *auth.Caller
	tokens, err := server.Login(ctx, cfg.Username, cfg.Password)
	if err == nil {
		caller, err = auth.New(e.Config).Authenticate(ctx, tokens.AccessToken)
	}
	switch {
	case err != nil:
		s.add(failed, "Studio users would get a 401, because Weaver refuses a token that Elsa has just issued. "+
			"Compare signingKey, issuer, audience and tenantClaim under auth.elsa with Elsa's token options. The refusal: %v", err)
	case caller.Tenant != tenant:
		s.add(failed, "Elsa's token for this tenant's user signs in to the tenant %s. Set auth.elsa.tenantClaim to the claim in which Elsa names the tenant.", caller.Tenant)
	default:
		s.add(passed, "Weaver accepts the tokens that Elsa signs.")
	}
}
