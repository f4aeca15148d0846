package activities

import (
	"slices"
	"strings"
)

// stopWords say nothing about which activity is meant.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a about activities activity an and any are as at be been but by can could did do does elsa for from given has have how i in into is it its
		let like me my need of on onto or our please s should so some something specified step that the their them then there these they
		this those to us use used using want was way we what where which who will with would you your`) {
		set[word] = true
	}
	return set
}()

// faintWords are said of workflows in general, so they count for this share only.
var faintWords = map[string]float32{"workflow": 0.4, "flow": 0.4, "start": 0.6, "another": 0.6, "other": 0.6, "data": 0.6, "run": 0.7}

// asksForTrigger reports whether a word speaks of something that comes to the workflow.
func asksForTrigger(t token) bool {
	return t.term == stem("receive") || slices.Contains(synonyms[t.term], stem("receive"))
}

// synonyms leads from a term to those that may stand for it, in any vendor's activities.
var synonyms = func() map[string][]string {
	related := map[string][]string{}
	for _, group := range []string{
		"create add new make open insert",
		"delete remove erase drop kick",
		"update modify edit change patch set",
		"get fetch retrieve read load lookup",
		"search find lookup list query",
		"send post publish produce notify push put",
		"receive incoming inbound listen consume watch arrive",
		"run execute invoke launch",
		"save store write upload",
		"email mail smtp",
		"http api rest web",
		"sql database db postgres mysql",
		"user member person people account",
		"issue ticket bug",
		"repository repo",
		"organization organisation org",
		"pullrequest pr",
		"directmessage dm",
		"ldap activedirectory",
		"phone telephone telnyx",
		"stop end finish terminate halt cancel",
		"speak say speech tts aloud announce",
		"gather collect",
		"dtmf keypad digit ivr",
		"transfer forward redirect",
		"answer pickup",
		"localize translate",
		"orchard cms",
		"label tag",
		"remind reminder",
		"reaction react emoji",
		"file document attachment",
		"media image picture photo",
		"audio sound music",
		"bridge connect",
	} {
		words := strings.Fields(group)
		for _, word := range words {
			for _, other := range words {
				if other != word {
					related[stem(word)] = append(related[stem(word)], stem(other))
				}
			}
		}
	}
	return related
}()

const (
	requestWords = "call external api rest service outbound outgoing fetch get post put url invoke client curl"
	branchWords  = "if else otherwise whether branch condition conditional check decide compare true false yes no test greater less equals only-if"
	switchWords  = "branch case choose several multiple options route depending paths select match"
	childWords   = "sub result subworkflow child another other different second nested call invoke start trigger wait subprocess reuse"
	loopWords    = "loop iterate each every item element list collection array"
)

// plainWords are what people say for Elsa's own activities, where the descriptor does not say it.
// Words joined by a hyphen count only together.
var plainWords = map[string]string{
	"Elsa.AzureServiceBus.MessageReceived":  "queue topic consume listen subscribe",
	"Elsa.AzureServiceBus.Send.SendMessage": "queue topic enqueue",
	"Elsa.Break":                            "exit leave escape stop early loop",
	"Elsa.BulkDispatchWorkflows":            childWords + " many each every batch fan-out",
	"Elsa.Complete":                         "outcome parent return subworkflow",
	"Elsa.Correlate":                        "correlation associate link tie match identifier instance business-key",
	"Elsa.CreateZipArchive":                 "compress files bundle pack",
	"Elsa.Cron": "schedule recurring periodic every daily nightly weekly monthly hourly day night midnight morning evening week month weekday " +
		"monday tuesday wednesday thursday friday saturday sunday job",
	"Elsa.Delay":                           "wait pause a-while sleep later timeout seconds minutes hours days duration hold postpone",
	"Elsa.DispatchWorkflow":                childWords + " background asynchronous async fire forget without-waiting",
	"Elsa.DownloadHttpFile":                "fetch url remote",
	"Elsa.End":                             "stop terminate workflow",
	"Elsa.Event":                           "wait signal listen subscribe resume suspend approval external block until another workflow",
	"Elsa.ExecuteWorkflow":                 childWords + " synchronous",
	"Elsa.Fault":                           "throw raise error exception fail failure abort crash reject",
	"Elsa.Finish":                          "stop terminate end exit quit workflow",
	"Elsa.FlowDecision":                    branchWords,
	"Elsa.FlowFork":                        "parallel split branch concurrent simultaneously same-time fan-out",
	"Elsa.FlowJoin":                        "merge wait all branches converge synchronize combine parallel fan-in together paths both",
	"Elsa.FlowSendHttpRequest":             requestWords,
	"Elsa.FlowSwitch":                      switchWords,
	"Elsa.For":                             "loop count counter times range repeat index",
	"Elsa.ForEach":                         loopWords,
	"Elsa.HttpEndpoint":                    "webhook receive request incoming listen accept expose rest api route url post get trigger start callback",
	"Elsa.If":                              branchWords,
	"Elsa.Kafka.MessageReceived":           "consume listen subscribe topic",
	"Elsa.Log":                             "write logger trace debug record warning message audit",
	"Elsa.OpenFile":                        "read load disk",
	"Elsa.ParallelForEach":                 loopWords + " concurrently simultaneously",
	"Elsa.PublishEvent":                    "raise emit fire send signal broadcast",
	"Elsa.ReadCsv":                         "parse import spreadsheet rows comma",
	"Elsa.ReadLine":                        "prompt keyboard stdin terminal",
	"Elsa.RunCSharp":                       "csharp script code dotnet",
	"Elsa.RunJavaScript":                   "js script code transform calculate compute map convert logic formula expression evaluate function custom math format",
	"Elsa.RunPython":                       "script code",
	"Elsa.RunTask":                         "human manual approval approve review assign person user someone sign-off wait external",
	"Elsa.SaveFile":                        "write store disk",
	"Elsa.SearchLdapEntries":               "active-directory users groups",
	"Elsa.SearchLdapEntry":                 "active-directory user group",
	"Elsa.SendEmail":                       "mail smtp notify notification alert inbox confirmation newsletter",
	"Elsa.SendHttpRequest":                 requestWords,
	"Elsa.ServiceBus.Kafka.ProduceMessage": "publish send topic",
	"Elsa.SetName":                         "rename title instance",
	"Elsa.SetOutput":                       "return result",
	"Elsa.SetVariable":                     "assign store remember keep save value increment counter state flag",
	"Elsa.Slack.Messages.CreateMessage":    "post notify chat",
	"Elsa.SqlCommand":                      "database insert update delete table record row procedure",
	"Elsa.SqlQuery":                        "database select read table record rows",
	"Elsa.SqlSingleValue":                  "database scalar count",
	"Elsa.StartAt":                         "schedule once date wait-until deadline future",
	"Elsa.Switch":                          switchWords,
	"Elsa.Timer":                           "schedule recurring periodic every poll seconds minutes hours repeat",
	"Elsa.While":                           "loop repeat until retry long-as",
	"Elsa.WriteFileHttpResponse":           "download serve return attachment pdf endpoint",
	"Elsa.WriteHttpResponse":               "reply respond return answer caller client status json html send-back give-back result 200 201 400 401 404 500 redirect",
	"Elsa.WriteLine":                       "print log debug output echo display message",
	"Telnyx.Dial":                          "phone call outbound ring",
	"Telnyx.DialAndWait":                   "phone call outbound ring",
}
