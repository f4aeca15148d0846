package redact

import (
	"slices"
	"strings"
)

// A kind says what a name tells about its value, and so how much the value itself must look like a secret.
type kind uint8

const (
	harmless      kind = iota
	ambiguous          // Such as "key": secret only if long and unlike an id.
	qualified          // Such as "weatherKey": also if it is hexadecimal.
	likely             // Such as MAPS_KEY or "?code=": secret if random.
	group              // Such as "secrets": its values are secret unless they are words.
	token              // Secret unless it is a reference, an address or a message.
	password           // The same, and even a short word or a number.
	authorization      // A scheme and a credential.
	cookie             // A list of names and values.
	sensitive          // Marked by its descriptor.
)

// heads are the words that end a secret's name.
var heads = newLexicon(map[kind]string{
	ambiguous: "key keys code codes answer phrase sig signature auth hmac salt pepper seed session sid ticket assertion verifier",
	qualified: "license licence",
	likely:    "authentication csrf xsrf",
	group:     "secrets credentials credential creds tokens apikeys",
	token:     "token jwt bearer sas pat psk cred",
	password: `pass pw pwd psw pswd passwd password passphrase passcode passwords passe passwrd pword passw passkey mnemonic
		passwort kennwort wachtwoord senha contrasena motdepasse mdp losenord passord salasana haslo heslo parola sifre adgangskode secret pin otp totp cvv cvc`,
	authorization: "authorization authorisation",
	cookie:        "cookie cookies",
})

// compounds end a secret's name even where nothing marks the start of the word, as in PGPASSWORD.
var compounds = [...][]string{
	token:    {"token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "authkey", "appkey", "signingkey", "sharedaccesssignature", "samlresponse", "jsessionid", "phpsessid"},
	password: {"password", "passwd", "passphrase", "passcode", "pincode", "secret", "sshpass", "pass_word", "dbpass", "pinnumber", "snmpcommunity", "totpseed", "otpseed", "requirepass", "storepass", "keypass", "masterauth", "bindpw", "rootpw", "passwort", "kennwort", "motdepasse"},
}

var compoundsByEnding = func() map[uint32][]entry[kind] {
	index := map[uint32][]entry[kind]{}
	for k, words := range compounds {
		for _, word := range words {
			index[ending(word)] = append(index[ending(word)], entry[kind]{word, kind(k)})
		}
	}
	return index
}()

// fillers may follow the head without changing its meaning, as in "passwordValue".
var fillers = wordSet(`value text string header hash plain plaintext raw base hex pem data sha
	prod production live dev test staging old new confirm confirmation primary secondary encrypted decrypted encoded hashed`)

// secretKeys make a "key" a credential.
var secretKeys = wordSet(`api access secret private account shared signing encryption decryption master subscription
	license licence client app application auth authentication authorization function functions consumer hmac ssh
	storage webhook service session sas admin jwt aes security validation machine deploy integration preshared instrumentation
	crypto cipher encrypt secure write ingest bot server developer activation product recovery`)

// secretCodes make a "code" a credential.
var secretCodes = wordSet("access auth authorization mfa otp fa verification recovery backup unlock activation login sms reset time")

// secretWords make an "answer" or a "phrase" a credential.
var secretWords = wordSet("security secret pass seed recovery")

// keyedThings have a "key" that identifies them. Any other word before "key" may name a service.
var keyedThings = wordSet(`entity record item unique hash range index group lock message instance workflow activity bookmark
	order customer user tenant document file job task event request resource parent business natural composite external state etag`)

// verbs make a name that of a function or a flag. In a sentence, a value may still follow.
var verbs = wordSet("get has is require requires validate verify check min max")

// innocent words make the name that they precede harmless.
var innocent = wordSet(`cancellation continuation page next paging pagination num count total concurrency sync skip
	delta idempotency unexpected expected syntax stop eos bos per
	public publishable partition row cache foreign sort routing correlation lookup object blob dedup deduplication
	first second single multi render error status country postal zip boarding season day gate map`)

// endings rules out most names by their last four letters.
var endings = func() (s sieve) {
	for _, word := range slices.Concat(heads.words(), fillers.words(), compounds[token], compounds[password]) {
		s.add(ending(word))
	}
	return s
}()

func ending(word string) (key uint32) {
	for i := max(len(word)-4, 0); i < len(word); i++ {
		key = key<<8 | uint32(word[i]|0x20)
	}
	return key
}

// kindOf classifies the name that s ends with. It reads back across separators, so
// s may be a key ("smtp_password") or the text up to a word ("… the API key").
func (r *Redactor) kindOf(s string) kind {
	for _, key := range r.keys {
		if endsWithKey(s, key) {
			return password
		}
	}
	return builtInKind(s)
}

// foreignPasswords are the words for "password" that are not ASCII, from their first such letter on.
var foreignPasswords = []struct{ before, rest string }{
	{"contrase", "ña"}, {"l", "ösenord"}, {"has", "ło"}, {"jelsz", "ó"}, {"", "şifre"}, {"", "пароль"}, {"", "Пароль"},
	{"", "密码"}, {"", "密碼"}, {"", "パスワード"}, {"", "비밀번호"},
}

// kindOfKey classifies the key of a JSON member.
func (r *Redactor) kindOfKey(key string) kind {
	if n := len(key); n > 3 && (key[n-1]|key[n-2] > 0x7f || key[n-1] == 'd' || key[n-1] == 'e') {
		for _, word := range foreignPasswords {
			if before, ok := strings.CutSuffix(key, word.rest); ok && hasSuffixFold(before, word.before) {
				return password
			}
		}
	}
	return r.kindOfName(key, 0)
}

// kindOfName classifies the name s[start:], which may also begin with what it is, as in PASSWORD_ADMIN.
func (r *Redactor) kindOfName(s string, start int) kind {
	k := r.kindOf(s)
	if name := s[start:]; k == harmless && len(name) > 7 && len(name) <= maxWord {
		for _, opener := range openers {
			if n := len(opener.word); name[0]|0x20 == opener.word[0] && len(name) > n+1 && !is(name[n], lower) && strings.EqualFold(name[:n], opener.word) {
				if _, last := lastWord(name); !aboutSecrets.get(last) {
					return opener.kind
				}
			}
		}
	}
	return k
}

var openers = []struct {
	word string
	kind kind
}{{"password", group}, {"apikey", likely}, {"api_key", likely}, {"secret", likely}, {"token", likely}}

// aboutSecrets are the last words of names that describe a credential and hold none.
var aboutSecrets = wordSet(`id name user username login email type kind mode scheme method provider host server url uri endpoint
	domain description scope scopes region version at expires expiry expiration tenant audience issuer algorithm path file ref reference account
	policy rule rules pattern regex format length lifetime timeout field input label hint prefix status error message
	realm store source location model category class grant flow header address profile namespace symbol environment template
	encryption subject link page button title age days attempts count by`)

func builtInKind(s string) kind {
	for range 3 {
		s = trimName(s)
		if e := ending(s); !endings.mayHave(e) && !endings.mayHave(e&0xffffff) && !endings.mayHave(e&0xffff) {
			break
		}
		rest, word := lastWord(s)
		if !fillers.get(word) {
			return headKind(s, rest, word)
		}
		s = rest
	}
	return harmless
}

func headKind(name, rest, head string) kind {
	k := heads.get(head)
	for _, c := range compoundsByEnding[ending(name)] {
		if k <= ambiguous && hasSuffixFold(name, c.word) {
			k, rest = c.value, name[:len(name)-len(c.word)]
		}
	}
	if k == harmless {
		return harmless
	}
	_, before := lastWord(trimName(rest))
	// In a sentence, "check password: …" still gives one.
	switch inSentence := strings.HasSuffix(rest, " "); {
	case !innocent.get(before) && !verbs.get(before):
	case k == password && len(head) > 4 && (inSentence || !verbs.get(before)): // A cachePassword is one, though a cacheKey is not.
	case inSentence && verbs.get(before):
		return min(k, likely)
	default:
		return harmless
	}
	switch isKey := strings.EqualFold(head, "key"); {
	case hasSuffixFold(name, "PublicKeyToken"), hasSuffixFold(name, "WebSocket-Key"), head == "Sid" && before != "",
		strings.EqualFold(head, "passe") && !strings.EqualFold(before, "de"):
		return harmless
	case strings.EqualFold(head, "answer"), strings.EqualFold(head, "phrase"):
		if secretWords.get(before) {
			return password
		}
		return harmless
	case k != ambiguous:
		return k
	case strings.EqualFold(head, "code") && strings.EqualFold(before, "security"):
		return password
	case isKey && secretKeys.get(before):
		return token
	case (strings.EqualFold(head, "code") || strings.EqualFold(head, "codes")) && secretCodes.get(before):
		return token
	case strings.EqualFold(head, "auth"), strings.EqualFold(head, "keys") && secretKeys.get(before):
		return group
	case head == "KEY" && strings.HasSuffix(rest, "_"), head == "Signature" && strings.HasSuffix(rest, "-"):
		return likely
	case isKey && before != "" && !strings.HasSuffix(rest, " ") && !keyedThings.get(before):
		return qualified
	}
	return ambiguous
}

// trimName drops the separator and the number that may end a part of a name.
func trimName(s string) string {
	for n := 0; n < 5 && s != "" && (is(s[len(s)-1], digit|joiner) || s[len(s)-1] == ' ' || s[len(s)-1] == '.' || s[len(s)-1] == ':'); n++ {
		s = s[:len(s)-1]
	}
	return s
}

// lastWord splits off the last word of camelCase or separated text.
func lastWord(s string) (rest, word string) {
	i, limit := len(s), max(len(s)-maxWord-1, 0)
	for i > limit && is(s[i-1], lower) {
		i--
	}
	if i < len(s) {
		if i > limit && is(s[i-1], upper) {
			i--
		}
		return s[:i], s[i:]
	}
	for i > limit && is(s[i-1], upper) {
		i--
	}
	return s[:i], s[i:]
}

func isKeyByte(b byte) bool { return is(b, alnum) || b > 0x7f }

// foldKey reduces a tenant's key to its lower-case letters and digits.
func foldKey(key string) string {
	var folded []byte
	for _, b := range []byte(key) {
		if isKeyByte(b) {
			folded = append(folded, toLower(b))
		}
	}
	return string(folded)
}

// endsWithKey reports whether the last words of s spell a folded key.
func endsWithKey(s, key string) bool {
	i := len(s)
	for k := len(key) - 1; k >= 0; k-- {
		for n := 0; n < 2 && i > 0 && !isKeyByte(s[i-1]); n++ {
			i--
		}
		if i--; i < 0 || toLower(s[i]) != key[k] {
			return false
		}
	}
	return i == 0 || !is(s[i-1], letter) || is(s[i], upper) && is(s[i-1], lower)
}

// ofMember returns the kind that the string under key takes from its object.
func (k kind) ofMember(key string) kind {
	switch _, word := lastWord(key); {
	case aboutSecrets.get(word), strings.HasPrefix(key, "$"):
	case k == group:
		return token
	case k == token, k == authorization:
		return likely
	case k == password, k == cookie:
		return group
	}
	return harmless
}
