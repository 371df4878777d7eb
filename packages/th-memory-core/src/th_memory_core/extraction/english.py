"""English patterns. `Grammar` says what each field is for."""

from th_memory_core.extraction.grammar import Grammar

_DONT = "(?:don'?t|do not)"
_WE_ARE = "we(?:'re| are)"
# "What we decided" and "as we agreed" refer to a decision without stating it.
_NOT_RELATIVE = "(?<!what )(?<!as )(?<!like )(?<!if )(?<!that )(?<!which )(?<!when )(?<!why )(?<!once )(?<!until )"
_CODE_BASE = "(?:repo|repository|project|code ?base|monorepo|team|company|org|workspace)"
# Verbs that mostly repair or inspect one thing, and verbs that serve in standing rules just as well.
_ERRANDS = (
    "fix|redo|rerun|re-run|retry|revert|undo|show|find|look|investigate|debug|rewrite|refactor|rename|change|switch"
    "|swap|convert|replace|remove|delete|move|try|continue|finish|implement|regenerate|correct|restore|adjust|go|take"
)
_ORDERS = (
    "add|update|write|create|make|run|check|set|bump|build|deploy|generate|open|read|review|test|install|upgrade|clean"
    "|migrate|merge|push|commit|explain|summari[sz]e|translate|draft|list|give|tell|help|put|send|port|split|extract"
    "|drop|disable|enable|wire|print|pull|start|restart|apply|get|figure|optimi[sz]e|speed|use|keep|leave|skip|see"
)
# After "always" or "never", these show that a subject was dropped: "never works", "always failing", "never seen it".
_NOT_A_COMMAND = (
    r"(?![a-z]*(?:[a-rtv-z]s|[a-df-z]ed|[a-z]{3}ing)\b|(?:mind|seen|been|heard|got|had|was|did|done|thought|knew|saw"
    r"|the|a|an|on|in|at|again|true|false|null|empty|is|and|or|say never|forget the|gonna|good|nice|happy|fun)\b)"
)
_RETELLS = (
    "(?:says|said|wrote|suggest(?:s|ed)|recommends|thinks|insists|argues"
    "|(?:say|writes|claims?|states|mentions) (?:that|we|to|you))"
)
# "Valid for seven days from now on the test account" holds no standing order.
_NOT_A_SPAN = "".join(f"(?<!{unit} )(?<!{unit}s )" for unit in ("minute", "hour", "day", "week", "month", "year"))
_THINGS = (
    "(?:one|file|function|method|test|pr|branch|commit|bug|line|page|case|change|task|ticket|query|script|class|button"
    "|endpoint|component|error|diff|fix|part|loop|variable|field|form|screen|job|migration|block|table|run|feature|request)"
)

ENGLISH = Grammar(
    spaced=True,
    boundary=r"""
        [ ](?=and (?:also|from now|going forward|remember|always|never|please|for (?:the )?future|in (?:the )?future))
        [ ](?=(?:but|so) (?!that|far|on\b))|[ ](?=btw |by the way )|[ ](?=and (?:then )?now |then fix )
        [ ](?=and (?:i need|can you|could you) )|[ ](?=and (?:fix|redo|revert|undo|show me|rerun) (?:th|it\b|my ))
    """,
    filler=r"""
        ^and|^also|^but|^so|^oh|^ok|^okay|^please|^pls|^plz|^hey|^hi|^btw|^by the way|^well|^yeah|^yes|^thanks|^great
        ^ugh|^hmm|^again$|^plus|^anyway|^one more thing|^(?:just )?to be clear|^important$|^ps|^honestly|^seriously
        ^just(?= (?:remember|so you|fyi|a ))|^(?:can|could|would|will) you(?= (?:please )?(?:remember th|always|never))
        ^i (?:want|need) you to(?= (?:remember|always|never|stop))|^i'd like you to(?= (?:remember|always|never))
        ^(?:a )?(?:quick|one|small|last|another) thing$|^personally|^cool|^nice|^good$|^sorry|^wait$|^no$|^no wait
        ^nope$
    """,
    closing="please$|pls$|thanks$|thank you$|thx$|^got it$|^understood$",
    new_topic="^and|^also|^but|^btw|^by the way|^oh|^plus|^anyway|^separately",
    frame=r"""
        ^(?:from now on |going forward )?(?:when|whenever|if|before|after|unless|once|(?:every|each|any
            next) ?time)(?= )
        ^(?:in|for|on|across|within) (?!now|today)(?:[^ ]+ ){0,3}[^ ]+$
    """,
    sequel=r"""
        ^use|^because|^otherwise|^instead|instead$|^no exceptions|^not|^only|^ever$|^it(?:'s)?|^they(?:'re)?|^except
        ^that's (?:because|why)
    """,
    pointer=r"""
        (?:want|like|do|use|prefer|need|hate|touch|edit|doing) (?:them|it|that|those|this)(?: way)?(?: again| ever)?$
        (?:do|use|keep) (?:it|that|this)(?: way| like (?:this|that))? (?:from now on|going forward|every time)
        ^(?:that|this)(?:'s| is) (?:a|our|the) (?:[a-z]+ )?(?:rule|convention|policy|standard)$
        ^(?:that|this|same) (?:goes|applies)
        (?:that|this) (?:term|name|format|style|pattern|way|approach|convention|wording)
        ^never (?:in|from|on|to|via|through|as|with)|(?:write|use|do) (?:those|them|these)$
    """,
    request=rf"""
        ^(?:always )?remember(?: that(?! (?:time|day|bug|thing|one)\b)| this$| these(?: [a-z]+)?$| the following$|$)
        ^remember(?= (?!me\b|when|how|what|why|where|which|who|if|whether|that|this$|it\b|[a-z]+ing\b|the (?:time|day
            bug|last|user'?s?)\b))
        ^remember (?:this )?for (?:next time|later|(?:the )?future(?: sessions)?)(?: that)?
        ^{_DONT} forget(?: that|$|(?= (?:we|i|our|my|all|the .{{2,60}} (?:is|are|has|have|needs?|must|only
            [a-z]+[^s]s(?= )))\b))|^never forget(?: that)?
        ^(?:keep|bear) in mind(?: that)?|^keep this in mind$|^memori[sz]e(?: that| this)?
        ^(?:make|take) a (?:mental )?note(?: that| of this|$)|^note (?:to self|this(?: down)?$|down(?: that)?)
        ^take note(?: that|$)
        ^(?:a )?note for (?:later|next time|(?:the )?future(?: [a-z]+s$)?|yourself)(?: that)?
        ^for (?:your )?future reference|^for the record|^write (?:this|that) down$|^(?:something|things?) to remember$
        ^(?:save|add|store|put|commit|keep|record)(?: this| that| it)? (?:to|in
            into) (?:your )?(?:long-term )?memory(?: that|$)
        ^(?:save|store|record) (?:this
            that)(?: for later| for next time| as a [a-z]+| preference| rule| fact)?$(?<!that)
        ^(?:[a-z]+ ){{0,3}}(?:things?|something|note) (?:to|you should) (?:remember|keep in mind)(?: (?:for|about
            in) [a-z ]{{2,30}}$| is(?: that)?|$)
    """,
    afterthought=rf"""
        ^remember (?:it|that)(?: for (?:next time|later|(?:the )?future))?$|^keep (?:that|it) in mind$
        ^{_DONT} forget (?:it|that|this)$|^(?:make a )?note (?:of )?that(?: down)?$|^worth remembering$
        ^(?:save|add|commit) that to (?:your )?memory$
    """,
    henceforth=rf"""
        {_NOT_A_SPAN}from now on(?:wards?)?(?! is )
        from here on(?: out)?|from (?:today|this point) (?:on|onwards?|forward)|henceforth
        ^(?:going|moving) forward(?! with)
        (?<!'m )(?<!'re )(?<!is )(?<!are )(?<!keep )(?:going|moving) forward$
        ^in (?:the )?future(?! we (?:might|may|could))
        ^for (?:the )?future$|^next time(?! (?:i|we|it|the)\b)
        ^as a (?:general |standing )?(?:rule|habit|policy)(?: of thumb)?
        ^(?:new|house|team|general|standing|hard|golden|ground|project|one|our|my) (?:rule|convention|policy|preference
            instruction)s?(?: here| for this {_CODE_BASE})?$
        ^rules?(?: of thumb)?$|^conventions?$|^policy$|^(?:final )?decision(?: (?:from|of|on) [a-z ]{{2,40}})?$
        ^lessons? learn(?:ed|t)(?: today)?$|^lesson$
        (?:in|for) (?:all|every|any) (?:future [a-z]+|(?:of )?my (?:projects|repos))|^no exceptions$|^always$|^ever$
        ^every (?:single )?time$
        ^as a (?:general )?(?:thing|principle|matter of course)|^in general(?=$| i | we | use| keep| prefer)
        ^(?:let's )?make it a (?:habit|rule)(?: to| that)?|^it's (?:settled|decided)$
        ^(?:[a-z]+ ){{0,4}}for (?:next time|the future|future sessions)$
        ^(?:a |one )?(?:standing|permanent) (?:order|instruction|request)
    """,
    firm=rf"""
        ^always {_NOT_A_COMMAND}[a-z]+|^never,? (?:ever )?{_NOT_A_COMMAND}[a-z]+|^{_DONT} ever|^under no circumstances
        ^{_DONT} .{{3,80}} (?:ever|ever again|anymore|any more)$
        ^(?:make sure|be sure|it(?:'s| is) (?:important|essential|critical)) (?:to|(?:that )?(?:you|we)) (?:always
            never)
        ^(?:you|we) (?:should|must|need to|have to|are to|shall) (?:always|never)|^you(?:'re| are) (?:never|not) allowed
        ^(?:in|for|on|when|before|after|if) (?:[^ ]+ ){{1,9}}(?<! i )(?<! it )(?<! they )(?:always|never) (?:use|run|add
            write|ask|put|keep|include|prefer|check|call|commit|push|edit|touch)
        ^(?:whenever|every ?time|each time|any ?time) you(?!'re ready| (?:get a|have a|can|are ready|want|like))
        ^(?:before|after) (?:every|each|any) (?:commit|push|release|deploy|pr|merge|change|edit)
        ^(?:run|use|add|write|update|ask|check) .{{2,80}} (?:before|after|with|on) (?:every|each|any) (?:commit|push
            release|deploy|pr|merge|change|edit)
        ^(?:run|use|add|write|update|ask|check|tell) .{{2,80}} (?:whenever|every time|any ?time) you
        ^i (?:[a-z]+ly |much |always |do )?prefer|^i {_DONT} (?:ever want|want (?:you )?to ever|like (?:it )?when you)
        my (?:[a-z]+ )?preference is
        ^my preferred|^i (?:always|never) (?:want|use|like|write|work)|^i (?:hate|dislike|love|like) (?:it )?when you
        ^i (?:like|want) (?:my|all my|your) [a-z ]{{2,25}}s (?:to|in|with|short|small)
        ^i(?:'m| am) not a (?:big )?fan of
        ^(?:in [a-z ]{{2,25}} |here )?we (?:always|never|only ever) {_NOT_A_COMMAND}(?!get|see|have|hit|end|ran|found
            made|wrote|receive|reach|seem)[a-z]+
        {_NOT_RELATIVE}(?:we|team)(?:'ve| have| has)?(?: all| finally| just)? (?:decided|agreed(?! on (?:an?
            something) )|settled on
            standardi[sz]ed)(?= )
        ^i(?:'ve| have)? (?:decided (?:on|against|that|we|to (?:use|go with|keep|drop|stick|stay|switch|standardi[sz]e))
            settled on)
        it(?:'s| was| has been| is) (?:decided|agreed)|^(?:the |our )?(?:final )?decision (?:is|was)
        ^(?:our|the (?:team|house|project|repo)(?:'s)?|team|house|company) (?:[a-z]+ )?(?:convention|policy|rule
            standard|style|practice)s? (?:here )?(?:is|are)
        ^the (?:[a-z]+ )?(?:convention|policy|rule|standard) (?:here|in this {_CODE_BASE}|for [a-z ]{{2,30}}) is
        ^by convention
        ^(?:that|this)(?:'s| is) (?:a|our|the) (?:[a-z]+ )?(?:rule|convention|policy|standard)$
        ^we (?:{_DONT} |only |no longer )?(?:use|allow|support|write|do|keep|put|commit|follow|deploy) .{{1,80}} (?:here
            in this {_CODE_BASE}|anymore|everywhere|for (?:all|every)[a-z]*)
        ^(?:in|for|on) (?:this|our) {_CODE_BASE} (?:we|always|never|use|all|every|{_DONT})
        ^(?:{_DONT}|use|avoid|prefer|no|only use) .{{2,80}} (?:in|for|across|throughout) (?:this|our) {_CODE_BASE}
        ^we .{{3,80}} (?:for good|permanently)
        ^i (?:already |just )?(?:told|keep telling) you (?:before )?(?:not to|to (?:always|never|use|stop))
        ^(?:that|this|same) (?:goes|applies) (?:for|to) (?:all|every|any)[a-z]*
        ^our (?:convention|policy|rule|standard|practice) (?:for|on|with|about) .{{2,40}} is
        ^it(?:'s| is) (?:our|team|company|project) (?:policy|convention|practice|standard) (?:to|that)
    """,
    weak=rf"""
        ^{_DONT} use|^avoid(?! the )|^prefer(?= )|^no more [a-z]+ (?:in|on|for)|^only (?:ever )?use(?! the )
        ^stick (?:to|with)|^default to|^by default (?:use|you)
        ^(?:stop|quit) (?!(?:running|working|everything|thinking|processing|polling|watching|waiting|trying|staging
            billing)\b)[a-z]+ing
        ^{_DONT} .{{3,80}} (?:without (?:asking|my|checking)|unless i|directly|by hand|manually)
        ^we (?:{_DONT} |only |usually |generally |no longer |now |all )?(?:use|prefer|follow|allow|support|store|name
            squash|deploy|release|pin|write|keep(?! [a-z]+ing\b))
        ^we(?:'ve| have)? (?:switched|moved|migrated) (?:over )?(?:from|to|off|away)
        ^we(?:'ve| have)? (?:chose|chosen|picked|went with|dropped|stopped using|adopted)(?! (?:the|a|an) )
        {_NOT_RELATIVE}{_WE_ARE} (?:going with|sticking (?:with|to)|standardi[sz]ing|staying (?:on|with)|dropping
            no longer|not using|keeping)
        ^we(?:'ll| will) (?:go with|stick|be using|use)
        ^let's (?:standardi[sz]e|always|never(?! mind)|agree|stick (?:with|to))
        ^(?:this|our|the) {_CODE_BASE} (?:only )?(?:uses|follows|requires|targets|runs on|prefers|(?:doesn't
            does not) (?:use|allow))
        ^(?:all|every|each|any|no|new) (?!of |the |these |those )(?:[^ ]+ ){{1,7}}(?:must|(?:has|have) to|should
            needs?(?= (?:to|a|an|two)\b)|goes (?:in|through)|go (?:in|through))
        ^(?!it |this |that |they ).{{2,80}} must (?:always|never)
        ^(?!it |this |that |they |the ).{{2,80}} should (?:always|never)
        ^(?!the |these |those |my |both )(?:[^ ]+ ){{0,3}}[a-z]+[^sui ]s (?:must|should(?! (?:pass|work|be (?:green|fine
            ok|passing)|have been))|belong in|are to be)
        ^(?!it |this |that |the ).{{2,80}} (?:is|are) (?:always|never) (?:stored|written|kept|named|edited|committed
            done|prefixed|in|required|allowed)
        ^(?:our|all) (?:[^ ]+ ){{1,4}}(?:always|never) (?:follow|use|go|live|start|end|include|carry)s?
        ^(?:use|write|keep|put|prefix|name) .{{2,80}} (?:(?:in|for) (?:all|every|any|new) (?!of |the )[a-z]+|everywhere
            by default)
        ^i'd rather (?:have|use|see|read) .{{2,60}} than|^by default$
        (?:is|are) (?:strictly )?(?:forbidden|banned|off[- ]limits)|not allowed (?:here|in this)
        ^i (?:really |usually |generally |normally |mostly |only )?(?:use|hate|dislike|can't stand
            {_DONT} like)(?! (?:the|how|what|to (?:ask|say))\b)
        ^i (?:really )?like .{{2,60}} (?:over|better than|more than|rather than)|^i like (?:to keep|my|short|small)
        ^i'd (?:always )?rather you
        ^(?:answer|reply|respond|talk|speak|write back)(?: to)?(?: me)?(?: only)? in (?:thai|english|chinese|japanese)
        ^keep (?:your |all )?(?:answers|replies|responses|explanations|commits|prs|commit messages)|^call me|^my name is
        ^(?:it's|it is|we're on|our .{{2,40}} (?:is|are)) .{{1,60}} not [^ ]+$(?<!ing)
        ^our (?:[^ ]+ ){{1,4}}(?:lives?|runs? (?:on|with|in)|uses?|is (?:called|named|hosted))
        ^when(?:ever)? (?:you (?:write|add|create|make|commit|edit|change|touch|review|open)|writing|adding|creating
            reviewing|committing|editing)(?! (?:the|it|this|that)\b)
        ^(?:the|a) (?:fix|trick|workaround|solution) (?:for .{{3,80}} )?(?:is|was) to
        ^never (?:in|from|on|to|via|through|as|with) [a-z]+
        ^we {_DONT} (?!(?:have|need|know|see|get|want|care|think|seem|understand|handle|check|[a-z]+ (?:the
            it))\b)[a-z]+
        ^(?:the|our) team (?:has )?(?:chose|chosen|picked|adopted|prefers|uses|switched|moved|went with)
    """,
    setting=rf"^(?:in|for|across) (?:this|our) {_CODE_BASE}|^around here|^on (?:this|our) (?:team|project)",
    aside=r"""
        ^fyi|^for your information|^(?:just )?so you know|^heads[- ]up|^note(?: that|$)|^correction$|^gotcha$|^pro ?tip$
        ^(?:it )?turns out(?: that)?|^actually(?= (?:our|we)\b|$)|^no(?= (?:we|our)\b)|^(?:a )?reminder(?: that|$)|^til
        ^that's (?:wrong|not right|incorrect)$|^wrong$
    """,
    question=r"""
        ^(?:why|how|which|who|what(?:'s)?|where(?:'s)?)(?! (?:possible|ever)\b)|^when (?:did|does|do|is|was|will|should)
        ^(?:do|did|should|shall|can|could|would|will|have) (?:i|we|you|they|it|the|this
            that)(?<!do it)(?<!do this)(?<!do that)(?<!do the)
        ^(?:is|are|does|isn't|doesn't|was) (?:it|there|this|that|the|we|you|our)|^any (?:idea|thoughts)
    """,
    rhetorical=r"""
        (?:can|could|would|will) you (?:please )?(?:remember that|always|never)|, (?:ok|okay|got it|understood)\?$
    """,
    unowned=rf"""
        what if|^suppos(?:e|ing)|^imagine|^hypothetically|^(?:let's )?(?:say|assume|pretend) (?:that|we|i|you)|^assuming
        ^if (?:we|i) (?:[a-z]+ed|were|had|always|never|ever|went)|wonder(?:ing)?|^maybe|^perhaps|not sure|^in theory
        we (?:might|may|could)|(?:haven't|not) (?:yet )?decided|thinking (?:about|of)
        used to(?= (?:always|never|prefer|use))
        ^(?!i |we |you |always |never |{_DONT} |when|like i|as i|as we)(?:[^ ]+ ){{1,5}}{_RETELLS}
        ^(?!i |we )(?:[^ ]+ ){{1,4}}told (?:me|us)|according to
        ^(?:i|we) (?:read|heard)|^apparently|(?:that|which) (?:says|reads)|^someone|^for example$
        (?:about|on|explaining) (?:why|how|whether)|saying
    """,
    pasted=r"""
        pasted?|below|translate|proofread|summari[sz]e|rephrase|reword|logs?|output|e-?mail|message|ticket|transcript
        readme|docs?|text|copy|banner|tooltip|heading|title|sentence|comment|error|review|excerpt|snippet|prompt|quote
        says?|said|wrote|reads|string|label|article|post|feedback|complaint|slogan|tagline|requirements?|spec
    """,
    temporary=r"""
        (?:just |only )?for (?:now|today|tonight|the moment|the time being|the demo|a (?:sec|second|minute|moment|bit
            while))
        (?:just |only )?(?:for|in|during) this (?:one|session|task|run|pr|conversation|chat|ticket|change|commit|demo
            test|case|fix|refactor|branch|answer)
        (?:just |only )?this (?:time|once|week|afternoon|morning)|temporar(?:y|ily)(?! files?)|right now|at the moment
        yet$
        (?<!from )(?<!learned )(?<!decided )(?<!agreed )today(?!'s)|tonight|tomorrow|until (?:i|we|lunch|then)|while i
        in the meantime|just now
    """,
    symptom=r"""
        ^(?:[^ ]+ ){0,6}(?:is|are|was|'s) (?:still |now )?(?:failing|broken|down|red|stuck|blank|slow|missing|crashing
            flaky|hanging|wrong|gone|done|fixed)
        ^(?:[^ ]+ ){0,6}(?:fails|failed|crashes|crashed|broke|hangs)(?: again)?$|(?:isn't|not|doesn't) work(?:ing)?$
        too (?:much|many|slow|long)|the wrong|lines? [0-9]+|(?:figure|find) out why|may|might|seems?|looks? like
        ^i(?:'m| am) (?:getting|seeing|going|off|back)|^i (?:just|already) (?!told)[a-z]+
        ^i (?:pushed|merged|fixed|updated|changed|added|was)
        ^(?:it|that|this) (?:works|worked|was|passes)|^nothing|^something
    """,
    particular=rf"""
        (?:this|that|these|those) (?:[a-z]+ )?{_THINGS}s?
        (?:the )?(?:first|second|other|last|previous) (?:one|option|approach|version)
        ^[^ ]+ (?:[^ ]+ )?(?:it|that|this|them)(?: again| here| there)?$|option (?:[a-d]|[1-4])|(?:the|as|see) above
        above$
        when you(?:'re| are) (?:done|finished)
        (?:on|in) the [a-z]+ (?:page|screen|modal|dialog|form)|afterwards|before you (?:stop|finish)|and (?:rerun|retry)
        ^stop .{{3,60}} (?:in|from) [a-z_]+\.(?:py|tsx?|jsx?|go|rs|java)|anything else|other files
        ^(?:i|i'd) .{{3,60}} here$|^(?:{_DONT}|avoid) .{{3,60}} (?:here|there|for (?:this|that|it))$
        ^i prefer (?:the|this|that|your) [a-z]+ (?:one|you)
    """,
    order=f"^(?:{_ERRANDS}|{_ORDERS})(?: [ -~]*)?$",
    errand=rf"""
        ^(?:then |just )?(?:{_ERRANDS})(?: (?:the|this|that|these|those|it|them|me|my|your|at|into|again|ahead|why|what
            out|a look|all|everything)\b.*)?$
        ^(?:{_ORDERS}) (?:this|these|those|the (?:[a-z]+ ){{0,2}}(?:you|i)\b)|^now
        (?<!from )(?<!for )now$(?<!right now)(?<=it now)
        ^(?:can|could|would) you|^let's (?:start|get|move|go|do|fix)|^i need (?:you|a|the)|^help me|^carry on
        ^start (?:with|by)|accordingly$
        ^[a-z]+ (?:it|one)$|^(?:figure|find) out|^(?:update|set) (?:the|it|that|them|my)|^(?:do|run) it again
    """,
    personal=r"""
        ^i|i (?:like|prefer|hate)|^i'm|^i'd|^my|(?:call|give|ask|tell|show|to|with) me
        my (?:projects|repos|machine|laptop|name|preference)
        answers?|repl(?:y|ies)|respond|your responses|explanations?|explain|apologi[sz](?:e|ing)
        summar(?:y|ies|i[sz]ing)
    """,
    shared=rf"""
        we|our|us|here|(?:this|the) (?:{_CODE_BASE}|app|service|package|api|endpoint|server)|[a-z_]+/[a-z_*]*|staging
        prod|production
    """,
    types={
        "LESSON": "lessons?|learn(?:ed|t)|(?:fix|trick|workaround|solution) (?:is|was|for)|otherwise|or else|breaks",
        "DECISION": """
            decided|agreed|decision|settled on|standardi[sz](?:ed|ing)|switched|migrated|moved|chose|picked
            (?:going|go|went|sticking) with
        """,
        "PREFERENCE": """
            prefer(?:s|red|ence)?|i (?:really )?(?:like|love|hate|dislike|want|use)|rather (?:you|have|use|see)|fan of
            ^(?:answer|reply|respond|talk|speak)|^call me
        """,
        "PROCEDURE": """
            ^whenever|^when|^(?:every|each|any) ?time|^before|^after|run .{1,80} (?:before|after)|^to .{3,60} run
        """,
        "CONSTRAINT": f"""
            never|always|must|^no more|^every|{_DONT}|should|^stop|^avoid|only|forbidden|banned|allowed|convention
            policy|rule
        """,
    },
)
