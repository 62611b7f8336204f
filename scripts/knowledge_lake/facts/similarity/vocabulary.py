"""The English that the rules for duplicates and conflicts know."""

from knowledge_lake.text.words import stem


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def _pairs(text: str) -> dict[str, str]:
    """From `head:word,word`, each word's stem with its head's."""
    groups = (group.split(":") for group in text.split())
    return {stem(word): stem(head) for head, words in groups for word in words.split(",")}


# Phrases, each with the plain words that stand for it.
PHRASES = {
    r"can't|cannot": "can not",
    r"won't": "will not",
    r"\B(?:n't)": " not",
    r"no longer(?! than)|not any ?more": "now not",
    r"(?:has been|have been|was|were) (?:removed|dropped)": "is now not used",
    r"(?:has|have|needs?|required) to": "need",
    r"(?:allowed|permitted|able) to": "can",
    r"at most|up to(?= §)|no (?:more|longer|larger) than|not exceed|(?:limited|capped) (?:to|at)(?= §)": "maximum",
    r"at least|no (?:less|fewer) than|(?:and|or) (?:later|newer|higher|above)": "minimum",
    r"(?:more|longer|larger|greater) than|over(?= §)": "above",
    r"(?:less|fewer|shorter|smaller) than|under(?= §)": "below",
    r"for(?= §duration)": "",
    r"(?:turned|switched) off|(?<=is )off|(?<=are )off": "disabled",
    r"(?:turned|switched) on|(?<=is )on(?= by)|(?<=are )on(?= by)": "enabled",
    r"prod": "production",
    r"by hand": "manually",
    r"prior to": "before",
    r"shut down": "retired",
    r"times? out": "timeout",
    r"takes? place": "happens",
    r"responsible for|in charge of": "owning",
    r"belongs? to": "is owned by",
    r"opt[ -]in": "optin",
    r"opt[ -]out": "optout",
    r"read-only": "not writable",
    r"pull requests?|PRs?": "pr",
}

NEGATIONS = _set("not no never none nobody nothing neither without non nicht kein keine nie pas jamais не нет 不 没")
AUXILIARIES = _set("is are was were be been being has have had do does did can could may might must shall should will")
PREPOSITIONS = _set("in on at to from for with by through via as over into of after before within during behind under")
DETERMINERS = _set("the a an our its their all every each any this that")
NEEDS = _stems("need require optional mandatory")

# Small words that change a claim, by what they say. A duplicate has the same ones.
MARKERS = {
    word: meaning
    for meaning, words in {
        "may": "can could may might allow allows allowed permitted",
        "must": "must shall",
        "should": "should",
        "only": "only just",
        "some": "some sometimes few most often usually",
        "past": "was were did had formerly previously",
        "future": "will",
        "or": "or either",
        "if": "if unless except until but",
        "from": "from",
        "before": "before",
        "after": "after",
        "above": "above more",
        "below": "below less under",
        "maximum": "maximum max limit limited limits cap capped",
        "minimum": "minimum min",
    }.items()
    for word in words.split()
}
OPPOSED_MARKERS = [{"before", "after"}, {"above", "below"}, {"maximum", "minimum"}, {"only", "anyone"}]
# Small words that do not.
FILLERS = DETERMINERS | PREPOSITIONS | AUXILIARIES | _set("we you it them there where which and also , ;")

SYNONYMS = _pairs(
    """store:keep,retain,retention,hold,live,storage,persist,save require:need,mandatory allow:permit
    own:maintain,owner,ownership delete:remove,purge,wipe,erase,deletion database:db repository:repo
    configuration:config development:dev documentation:docs approve:approval send:deliver
    automatic:automatically,automated,auto deploy:deployment,ship start:begin authentication:auth postgresql:postgres
    kubernetes:k8s environment:env application:app admin:administrator expire:expiry,expiration write:writable"""
)
SYNONYMS |= {head: head for head in SYNONYMS.values()}
# Words that deny another: `disabled` is `not enabled`.
DENIALS = _pairs(
    """allow:forbid,forbidden,prohibit,ban,disallow,deny,block enable:disable require:optional include:exclude,omit
    accept:reject,refuse support:unsupported,deprecate,retire,discontinue,decommission automatic:manual public:private
    visible:hidden,invisible synchronous:asynchronous,async stateful:stateless sensitive:insensitive safe:unsafe
    mutable:immutable use:avoid like:dislike optin:optout encrypted:unencrypted,plaintext
    compatible:incompatible available:unavailable secure:insecure internal:external"""
)
# Words that say next to nothing by themselves.
LIGHT = _stems(
    "use get happen occur go always currently still now also do make based located set everything need require allow"
)
# Verbs that can stand for nearly any other.
VAGUE = _stems("be use run go live")
CHANGES = _set(
    "now moved migrated switched replaced changed raised lowered increased reduced downgraded upgraded renamed"
)
# Where a claim holds. Claims about different ones do not meet.
SETTINGS = _stems(
    "production staging development sandbox local ci test linux macos windows ios android mobile web desktop eu"
)
# One thing has one owner; one team may own, support or need many things.
SOLE_AGENT = _stems("own lead approve sign manage handle terminate")
MANY_OBJECTS = _stems(
    """own lead approve sign manage handle support depend include contain expose require need has have accept allow
    provide offer review serve carry cover check get send publish call read store log track monitor like enjoy set
    add"""
)
VERBS = _stems(
    """accept allow apply approve back belong block build cache call carry check close come commit compile connect
    contain cost cover create default delete depend deploy do drop emit enable encrypt end enforce evict exclude
    expire expose fail fall fetch fire follow forbid format generate get give go handle happen hash hit hold host
    include indent keep last lead like limit listen live load log maintain make manage meet merge migrate move need
    offer open own page pass pay point poll prefer provide publish pull push put raise reach read receive refresh
    reject release render report require reset respond restart retain retry return review roll rotate run scale send
    serve set share ship sign sit skip squash start stay store support switch sync take talk target terminate timeout
    track trigger use validate want work write"""
)
