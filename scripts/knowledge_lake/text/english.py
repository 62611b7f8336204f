"""What the index knows of English without a model."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """a about above after again against all also am an and another any anyone anything are aren't as at be because
    been before being below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't
    done down during each either else etc even ever every few for from further had hadn't has hasn't have haven't having
    he her here hers herself him himself his how however i if in into is isn't it its itself just let many me might more
    most much must my myself neither no nor not now of off on once only onto or other our ours ourselves out over per
    please quite rather really shall she should shouldn't so some someone something such than that the their theirs them
    themselves then there these they this those though through to too under until up upon us very via was wasn't we were
    weren't what when where whether which while who whom whose why will with within without won't would wouldn't yet you
    your yours yourself"""
)

# Forms that no suffix rule leads back to their word.
IRREGULAR = dict(
    pair.split(":")
    for pair in _words(
        """ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build
        came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw driven:drive drove:drive
        eaten:eat fed:feed felt:feel flew:fly flown:fly forgot:forget forgotten:forget found:find froze:freeze
        frozen:freeze gave:give given:give goes:go gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold
        hid:hide hidden:hide indices:index kept:keep knew:know known:know led:lead lost:lose made:make meant:mean
        men:man met:meet paid:pay people:person ran:run said:say sang:sing saw:see seen:see sent:send shown:show
        slept:sleep sold:sell spent:spend spoke:speak spoken:speak taken:take taught:teach thought:think threw:throw
        thrown:throw told:tell took:take understood:understand went:go women:woman won:win wore:wear written:write
        wrote:write"""
    )
)

# Words that name no subject: courtesies, light verbs, vague nouns and adjectives.
FILLER = _words(
    """able actually add ahead almost already always approach around ask away back bad become begin best better big bit
    bring call case certain change check clear come consider continue correct create current day describe detail
    different difference easy else end enough everything exactly example explain far feel find fine finish first fix
    follow get give go good great guess happen hard hello help hey hi idea instead issue keep kind know large last later
    leave less like likely little long look lot make matter maybe mean mention mostly move need never new next nice
    nothing often ok okay old one open part perfect place point possible pretty probably problem proper put question
    quick ready real reason right run say second see seem set short show simple since small sometimes soon sorry sound
    start step still stop stuff suggest summarize sure take tell thank thing think three time today together try turn
    two understand use want way well whole work write wrong yeah yes yesterday"""
)

# These are in order, with spaces between them.
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

# Words of programming in general, which turn up in prompts about any project.
TRADE = _words(
    """algorithm api app application argument array assert async attribute behavior behaviour block boolean branch break
    bug build button cause class clean cli click code codebase column command comment commit compare compile component
    condition config configure constant context convert copy count crash data date debug default define delete
    dependency design dictionary diff directory display doc docs docstring document documentation duplicate edge edit
    element empty entry error exception execute exist expect extract fail failure false fast faster feature fetch field
    file filter flag folder form format function generate handle handler helper implement implementation import improve
    include index input insert install integer interface item key layout library line link lint list load local logic
    loop main memory merge message method missing mode model module name null number object operation optimize option
    order output package page parameter parse pass path pattern performance plan print process program project property
    pull push read readme refactor remove rename replace repo repository request response result return review row save
    script search select send separate server setting setup simplify size slow sort source split state statement string
    store structure style support syntax system table task test text throw tool true type unit update upgrade user valid
    validate value variable version view warning wrap"""
)
