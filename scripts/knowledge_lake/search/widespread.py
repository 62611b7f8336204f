"""Terms that come up in talk about any project, and so say little about which fact is meant.

Each is in the code review comments of more than a quarter of 188 public projects, as counted over the 36,694 comments
that baz-scm/awesome-reviewers (Apache 2.0) had of them. Those that `english.py` lists are left out.
"""

_TERMS = """absolut abstract accept access accident accord account accur achiev across action activ adapt addit address
    adjust affect agent agre ah ai alia align alloc allow along alt altern although ambigu amount annot answer anymor
    anyway anywher appear append appli appreci appropri arbitrari arg asi assign assum assumpt attach attempt auth
    author auto automat avail avoid await awar backend backward base basic batch behind believ benchmark benefit binari
    bind bodi bool bound box browser btw buffer builder builtin bump bunch byte cach calcul callback caller cancel
    capabl captur care cast catch cc chain channel charact chat child choic choos chunk ci clarifi clariti cleaner
    cleanup clearer client clone close collect combin common comparison compat complet complex complic comput concept
    concern concurr confirm conflict confus connect consist consol const constraint construct constructor consum contain
    content contribut control convent convers core correspond cost coupl cours cover coverag cpu creation critic curious
    custom databas db deal decid decis declar decod dedic deep defer definit delay deploy deprec deriv descript desir
    detect determin dev develop difficult dir direct disabl discuss distinct doubl download drop due durat dynam e.g
    earli earlier easier easili effect effici eg elsewher emit enabl encod encount endpoint enforc engin ensur enter
    entir enum env environ equal equival err escap especi essenti evalu event eventu everywher exclud exit expand expens
    experi experiment explan explicit export expos express extend extens extern extra face fact fair fall fallback
    familiar feedback figur final fit flexibl flow focus followup forc forget forward framework free full fulli futur
    general generic git github global goal graph group guarante guard guid hand happi hardcod harder hash head header
    height henc hide high higher highlight hint histori hit hmm hold honest hook hope host html http hub i.e id ideal
    ident identifi ignor imag imagin img immedi imo impact impl impli implicit inconsist incorrect increas inde indent
    independ indic individu infer info inform init initi inject inlin insid instanc instruct int integr intend intent
    interact interest internal introduc invalid invok involv io isol iter job join js json keyword label lack land
    languag latest layer lead leak learn least left legaci len length let level lib limit linux listen liter live locat
    lock log longer lookup lose love low lower mac machin maintain mainten major manag manual map mark match max md
    meaning mechan member meta metadata metric migrat min mind minim minimum minor mislead mistak mix mock modifi moment
    multi multipl mutat namespac nativ natur necessari necessarili negat nest network nit nitpick node none normal note
    notic observ obvious occur offici oh older omit opinion opt origin os other otherwis outsid overal overhead overrid
    overwrit own pair parallel param parent parser parti partial particular past paste patch payload perhap permiss
    persist person pick pin pipelin plain platform play plugin pointer polici popul port posit post potenti pr practic
    pre preced precis prefer prefix present preserv prevent previous privat produc product profil progress promis prompt
    prop propag propos protect protocol provid proxi public publish purpos py python queri queue quot race rais random
    rang raw re reach react readabl reader realiz receiv recent recommend record recurs redirect reduc redund ref refer
    referenc reflect regard regardless regex regist regress regular reject relat releas relev reli reliabl remain rememb
    remot render repeat report repres requir reset resolv resourc respect rest restor restrict retri retriev reus revers
    revert rewrit rid risk robust role root rout rule runtim safe safer safeti same sampl scan scenario schedul schema
    scope sdk secret section secur self semant sens sentenc sequenc serial serv servic session sever shape share shell
    side sign signal signatur signific silent similar simpler simpli singl site situat skip slice slight smaller
    snapshot solut solv somehow somewher space spec special specif specifi src stabl stack standard static status stay
    stick storag str strang strategi stream strict strip strong struct sub submit subsequ succeed success suffici suit
    summari super suppos surfac surpris swap switch symbol sync synchron tab tag talk target team technic templat
    temporari term termin therefor third thought thread thus timeout titl todo token top toplevel total touch toward
    trace track transform translat treat tree trigger ts twice typic ui undefin under unexpect unfortun uniqu unknown
    unless unlik unnecessari unrel url usag usual util v1 v2 var variant various vector verbos verifi visibl vs wait
    wdyt web weird whatev whenev wherea width window wonder word workflow world worri worth wrapper yaml yep zero"""

WIDESPREAD = frozenset(_TERMS.split())
