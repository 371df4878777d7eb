"""English rules: sign, name, example, keywords and pattern. `rules` says what each sign is for."""

from th_memory_core.distill.extraction.rules import Rule

# After "always" or "never", these show that a subject was dropped: "never works", "always failing", "never seen it".
_COMMAND = (
    r",? (?![a-z]*(?:[a-rtv-z]s|[a-df-z]ed|[a-z]{3}ing)\b|(?:mind|seen|been|heard|got|had|was|did|done|thought|the|an?"
    r"|on|in|at|again|true|false|null|empty|is|and|or|good|nice|happy|get|have|feel|forget|just)\b)[^ \d]"
)
_WE = r"^(?:we|(?:the|our) (?:whole )?team)(?:'ve|'re| have| has| are)?(?: all| finally| just| now)? "
_THING = (
    "(?:one|way|file|function|method|test|pr|branch|commit|bug|line|page|case|change|task|query|script|class|option|fix"
    "|approach|version|style|format|pattern|part|component|error|field|feature|idea|design|layout|colou?r|thing)s?"
)
_HANDLE = "touch|edit|change|modify|delete|remove|use"
_NO_MAIN_CLAUSE = r"(?!.*\b(?:we|is|are|has|have|must|should|always|never|uses?|needs?)\b)"

# fmt: off
ENGLISH = (
    Rule("request", "remember-that", "Remember that staging resets nightly",
         "^remember that|^always remember that|^always remember to|^memorize|^memorize that"
         "|^things to remember$|^remember the following$",
         r"§(?! (?:\w+ )?(?:time|day|bug|thing|one|error|issue)(?:$| (?:when|where|we|you|i|from|with|that)\b)"
         r"| (?:\S+ ){1,3}(?:we|you|i) (?:\w+[^e]ed|had|saw|wrote|made|did|were)\b)"),
    Rule("request", "remember-a-fact", "remember I'm on Windows", "^remember",
         r"§ (?:(?:i'?m|i am|we'?re|we are) (?:on|an?|using)\b|(?:i|we) (?:always|never|only|use|prefer|don'?t use)\b"
         r"|(?:my|our|the|this project|this repo) (?:(?!th|wh|we |you |i )\S+ ){0,3}(?:is|are|uses?)\b)"),
    Rule("request", "remember-always", "Remember to always sign tags", "^remember|^remember to",
         r"§ (?:always|never) "),
    Rule("request", "take-note", "Note for the future: the sandbox resets on Sundays",
         "^note for the future|^for future reference|^save to memory|^save this to memory$"
         "|^add to memory|^add to your memory"),
    Rule("backward", "remember-it", "Tags are signed, remember that",
         "^remember that|^remember this|^remember it|^remember these|^memorize this",
         rf"§(?: \w+(?: \w*[^s ])?)?$|§ (?:so|because|and) |§{_NO_MAIN_CLAUSE}(?: \w+){{0,2}} (?:going forward"
         r"|from now on|next time|(?:for|in|across) (?:\w+ ){0,2}(?:later|future|next|rest|when|(?:session|chat)s?$))"),
    Rule("reminder", "bare-remember", "remember, the API returns an array", "^remember",
         r"§(?! (?:to|me|when|how|what|why|where|which|who|if|whether|that|this|it|them|\w+ing|the (?:last|user))\b)"),
    Rule("reminder", "keep-in-mind", "Keep in mind that SKUs are case-sensitive",
         "^keep in mind|^keep in mind that|^bear in mind|^bear in mind that|^keep that in mind$|^don't forget that"
         "|^note for later|^note to self|^make a note that|^add a rule that"),
    Rule("reminder", "remember-to", "Remember to run `make proto` after editing a schema",
         "^remember to|^don't forget to",
         r"\b(?:always|never|every|each|whenever|all your|(?:before|after|when) \w+ing)\b"),
    Rule("henceforth", "from-now-on", "From now on write tests first",
         "from now on|from here on|from here on out|from this point on|henceforth|^going forward|going forward$"
         "|^moving forward|moving forward$|^in future|^no exceptions$|for next time$"
         "|^next time$|^as a rule|^as a general rule|in all my projects|in all future|for all future",
         r"^(?!.*(?:(?:hour|day|week|month|is|are|keep|not|valid)s? §|§ with))"),
    Rule("henceforth", "for-good", "We left Heroku for good", "for good$|permanently$", "^(?:we |§)"),
    Rule("henceforth", "rule-label", "Team rule: no barrel files",
         "rule$|rules$|policy$|convention$|^lesson learned$|^rule of thumb$",
         r"^(?:(?:new|house|team|general|ground|our) )?§"),
    Rule("standing", "always", "Always freeze the clock in tests", "always|never|never ever|don't ever|do not ever",
         rf"^(?:you (?:should|must|need to) |(?:make sure|ensure) (?:to|(?:that )?you) "
         rf"|in \S+/\S* )?§(?! ever){_COMMAND}"),
    Rule("habit", "we-always", "We always squash commits", "always|never",
         rf"^§$|^(?:you can |we (?:should |must )?|(?:in|under|for|when|before|after) (?:(?!it |i |is "
         rf"|they )\S+ ){{1,5}})§{_COMMAND}"),
    Rule("habit", "next-time", "Next time ask before you delete a branch",
         "^next time|^in the future", r"§(?! (?:i|we|it|the|this|there|they|users?)\b)"),
    Rule("habit", "whenever", "Whenever you add a flag, update the manual",
         "whenever you|every time you|each time you|any time you|before every|after every|before each",
         r"^§ (?!.* it \w+s\b|(?:get|have|can|are|want|like|say|try|do|fix|press|open)\b)"
         r"|^(?:run|update|ask|check|tell) .* §"),
    Rule("habit", "all-your", "Add type hints to all your functions", "all your|you write|you create",
         r"^(?!.*\b(?:thanks?|revert|undo|commit|push|show|list)\b).*(?:§ (?!changes|work|edits|help)\w|\b(?:every"
         r"|any|all) \w+ §)"),
    Rule("standing", "i-prefer", "I prefer early returns",
         "^i prefer|^i always prefer|^i generally prefer|^i much prefer|^my preference is|^i always want|^i never want"
         "|^i always use|^i hate it when you|^i hate when you|^i don't like it when you",
         r"§ (?!the |your |(?:\w+ )?[a-d\d]$)"),
    Rule("standing", "decided", "We decided to stay on Postgres", "decided|agreed|settled on|standardized on",
         _WE + r"§ (?!that you|on an? |.*\b(?:first|earlier|already)\b)"),
    Rule("standing", "our-convention", "Our convention is plural table names",
         "convention is|policy is|rule is|convention here is|rule here is",
         r"^(?:our|the team|team|the project)\S* (?:\w+ )?§"),
    Rule("standing", "in-this-repo", "We don't use default exports in this repo",
         "here|this repo|this project|this codebase",
         r"^we (?:don'?t |only )?(?:use|allow) (?!an? |the ).*§|^in § we |^(?:use|don'?t use) (?!the ).* in §"),
    Rule("standing", "reply-language", "Answer in Thai", "in thai|in english|in chinese|in japanese",
         r"^(?:answer|reply|respond|talk|speak)(?: to)?(?: me)?(?: only)? §"),
    Rule("hint", "prohibition", "dont push to main", "^don't|^do not|^avoid|^stop|^quit|^no more|off limits",
         r"^(?!§ (?:worry|bother|know|care|think|see|get|need|mind|forget|hesitate|understand|be|like|want"
         r"|the)\b).*(?:§ |.§)"),
    Rule("hint", "told-you", "I told you not to use any", "^i told you|^i already told you|^i keep telling you",
         "§ (?:not )?to "),
    Rule("hint", "ask-first", "ask me before installing", "^ask me before|^ask before|^check with me before"),
    Rule("hint", "use-this", "use vitest not jest", "^use|^only use|^prefer|^stick to",
         r"§ (?!(?:the|an?) ).*\b(?:not|now|instead|over|everywhere|by default|for all)\b"),
    Rule("hint", "we-use", "We use Jest for tests",
         "^we use|^we only use|^we don't use|^we prefer|^we deploy|^we moved to|^we dropped|^we chose"
         "|^this project uses|^this repo uses|^i use|^i usually|^i hate|^i decided to use|^our default|^call me"
         "|^my name is|^i like|^start using|^we picked", "§ (?!the )"),
    Rule("hint", "every-must", "Every new table must have a primary key", "must|should always|should never|has to",
         r"^(?:all|every|any|new) (?!of |the ).*§|^(?!it |this |that |they ).*§ (?:always|never)"),
    Rule("heading", "new-conventions", "I want you to follow a new convention",
         "convention|conventions|coding style|coding standard|coding standards|guideline|guidelines|instruction"
         "|instructions|rules",
         r"^(?![^§]*_|i \w+ed |update the |.*§ (?:is|are|in|at)\b).*\b(?:new|updat\w+|specific|few|some|these"
         r"|following|ground|couple)\b.*§"),
    Rule("order", "verb", "keep functions short", "^use|^keep|^write|^name|^put|^run|^add|^start|^end|^include"
         "|^prefix|^import|^ask|^make sure|^ensure|^when|^for"),
    Rule("ban", "negative", "never use floats", "never|don't|do not|stop|avoid|not"),
    Rule("ending", "no-more", "no more axios", "^no more|no longer use|stopped using|we dropped|ripped out|give up on"),
    Rule("change", "no-longer", "we don't deploy to Heroku anymore", "no longer|anymore|any more",
         r"^(?!it|the |that |this |i |now |there|my |they|.*\b(?:it|that|this|them|work|working) §)"),
    Rule("change", "switched", "i switched this repo to uv", "switched|migrated",
         rf"{_WE}§|^§|^(?!it|the |th[ia]).* (?:got|been|were|was) §"
         r"|^i(?:'ve| just)? § (?:from|over|this \w+ (?:over|to))"),
    Rule("change", "change-of-mind", "changed my mind about tabs",
         "changed my mind|scratch that|^no more|we moved|we dropped|we bumped|team agreed|we lowered|we raised|we went"
         "|new policy|new rule|new decision|previous instruction|^for good$|stopped using|we replaced|we upgraded"
         "|we changed|we switched from|we migrated from"
         "|we downgraded|we renamed|we ditched|we've moved|^moved to|change of plan"
         "|we ripped out|i give up on"),
    # "It uses npm now" may be a complaint about the agent, which these words are not.
    Rule("change", "reported", "tickets live in Linear these days",
         "these days|nowadays|from today|moved to|moved from|changed from|taken over from|replaced our|i renamed"
         "|^i'm on|^im on",
         r"^(?!it|you|th(?:is|at|ey))(?!§ (?!.* now$))(?!.*\b(?:be|get|gets|when|if) §)"),
    Rule("change", "value-now", "the port is 9443 now", "now",
         r"^(?!it|th(?:is|at|ere)|every).* (?:is|are) (?:§ )?(?:on |at |in )?\S*(?:\d|\w[./]\w)\S*(?: \S+)?(?: §)?$"),
    Rule("practice", "craft", "commit messages",
         "use|ask|tell me|commit|commits|committing|push|merge|rebase|branch|pr|prs|test|tests|lint|comment|comments"
         "|docs|docstring|manual|changelog|name|names|naming|import|imports|style|spelling|deploy|dependency"
         "|dependencies|migration|schema|code|function|functions|method|methods|class|classes|variable|variables|run"
         "|git|install|installs|indentation|tabs|quotes|semicolons|types|edit|answer|answers|reply|explain|plan|diff"
         "|linter|formatter|publish", "§(?! the )"),
    Rule("change", "now", "we're on Python 3.13 now", "now",
         r"^(?:(?:in \S+ )?we|i prefer|use|it'?s \S+ everywhere)\b(?! (?:need|can|have|should))"
         r".*(?<!from)(?<!for)(?<!right) §"
         r"|§ (?:go|goes|live|lives|use|uses)\b(?<!^§ go)(?<!^§ use)|\b(?:is|are) (?:all|the \w+) .*§"),
    Rule("contrast", "instead", "use Luxon instead of Moment", "instead|now$|^stop|^not"),
    Rule("forget", "forget", "forget that I prefer yarn",
         "^forget|^can you forget|^stop remembering|^unlearn|from memory|from your memory",
         r"^§ (?!it$|that$|about it$|to )|^(?:remove|delete|drop|erase) .*§"),
    Rule("boundary", "and-another", "use uv and never push to main", " and | but | so | btw ", r"(?<= )§"
         r"|§(?:also|always|never|don'?t|do not|remember|from now|going forward|please|i prefer|ask me|can you|now"
         r"|then|fix|redo|we|new rule|new policy|you can)\b"),
    Rule("boundary", "and-an-order", "use uv and keep all functions under 40 lines", " and ",
         r"^(?!.*\b(?:when|whenever|if|before|after|time|them|it)\b).*§(?:use|keep|write|end|start|include|make sure)"
         r"(?: \S+){4}"),
    Rule("boundary", "so-an-errand", "we use uv so update the script", " so ",
         r"§(?:add|write|update|make|change|remove|redo) (?:the|an?|it)\b"),
    Rule("filler", "interjection", "ok use uv",
         "^oh|^ok|^okay|^please|^pls|^hey|^well|^yeah|^yes|^no$|^nope|^wrong$|^thanks|^ugh|^hmm|^so|^actually|^fyi"
         "|^just|^personally|^now$|^first$|^second$|^important$|^note$|^i want you to|^i need you to|^i'd like you to"
         "|^we want you to"),
    Rule("filler", "can-you", "can you always ask", "^can you|^could you",
         "§ (?:please )?(?:remember that|always|never)"),
    Rule("joint", "and", "and use uv", "^and|^but"),
    Rule("aside", "also", "btw use uv", "^also|^btw|^by the way|^additionally|^one more thing|^ps|^anyway"),
    Rule("closing", "thanks", "use uv please", "please$|pls$|thanks$|thank you$|thx$|btw$|^got it$|^ok$"),
    Rule("frame", "condition", "before you open a PR",
         "^when|^whenever|^if|^before|^after|^unless|^every time|^each time|^any time|^in|^for|^under|^regarding",
         r"§ (?!now|today|example|future|the future)(?!.*\b(?:always|never)\b)"),
    Rule("sequel", "completion", "use Decimal", "^use|^because|^otherwise|^instead|^not|^only|^except|^no exceptions"),
    Rule("question", "question-word", "why is it slow", "^why|^how|^which|^who|^what|^whats|^where|^any idea"),
    Rule("question", "inversion", "should we switch", "^do|^did|^does|^should|^can|^could|^would|^will|^have|^is|^are",
         r"§ (?:i|we|you|u|they|there)\b|^§ (?:it|this|that) \w+ \w"),
    Rule("rhetorical", "polite-rule", "could you always rebase", "can you|could you",
         "§ (?:please )?(?:remember that|always|never)"),
    Rule("unowned", "supposed", "suppose we never cache",
         "what if|you are a|you are an|^suppose|^imagine|^let's say|^assuming|^if we|maybe|perhaps|not sure|might"
         "|we could|we may|we'd want|we'll want|eventually|we want to|probably|used to|wonder|^for example|^e.g"
         "|my last job|my old job"),
    Rule("unowned", "reported", "my colleague says to squash",
         "says|said|wrote|suggests|recommends|told me|told us|according to|saying",
         r"^(?!(?:like |as )?(?:i|we) §|always|never|don|when|from now)"),
    Rule("once", "this-once", "for now use the mock",
         "for now|for the moment|this time|this once|this one|right now|when you're done|for this|in this|this session"
         "|this chat|this conversation|asked you|we still|we are only",
         r"^(?!.*§ (?:repo|project|code|team|mono|whole|system|app))"),
    Rule("temporary", "for-a-while", "use the mock today",
         "for the time being|temporarily|at the moment|yet|today|tonight|tomorrow|this week|until i|until we|until then"
         "|while i|in the meantime|earlier", "(?<!from )§"),
    Rule("temporary", "work-at-hand", "the goal is a green build",
         "the goal|the task|progress|next step|on step|we need to|the wrong|work on|solution|each step|a step"
         "|the steps|the plan"),
    Rule("temporary", "stage", "on to phase 2", "step|phase|i already", r"§ (?:\d|ran|did|(?!asked)\w+ed\b)"),
    Rule("once", "hands-off", "don't change anything",
         "anything|any code|the code|any files|any changes|other files",
         r"^(?:don'?t|do not) (?:change|edit|modify|touch|write|make|do|implement|fix|break) §"),
    Rule("pointer", "this-thing", "do it this way",
         "this|that|these|those|the first|the second|the other|the last|the same",
         rf"(?<!from )§ (?:\w+ )?{_THING}\b|^(?:\S+ ){{0,5}}§(?: again| from now on| going forward)?$"),
    Rule("pointer", "pronoun", "never do it again", "it|them|above|option",
         r"^(?:from now on |i |i prefer |we |we decided (?:not )?to )?(?:always |never |don'?t |do not )?(?:\S+ )?§"
         r"(?! when)|\b(?:against|on) §$|\bso \w+ §|\b(?:the|as) §"),
    Rule("pointer", "no-object", "never touch", "^never|^don't|^do not", f"§ (?:ever )?(?:{_HANDLE})$"),
    Rule("vacuous", "not-again", "don't let it happen again", "again$|careful$|repeat myself$",
         r"\b(?:never|happen|mistakes?|be|more|to) §"),
    Rule("dangling", "occasion", "when you write the tests",
         "^for|^in|^on|^at|^as|^about|^during|^until|^when|^whenever|^every time|^before|^after|^if|^while",
         r"§(?: \S+){1,3}$|§ (?:you|we|i)\b(?!.*\b(?:you|we|i|it|is|are|must|should|always|never|use)\b)"),
    Rule("interface", "widget", "the button is grey",
         "button|buttons|click|clicks|clicked|modal|popup|dialog|tooltip|dropdown|sidebar|checkbox|toggle|screen"
         "|scroll|hover|the page|this page|the user|the player|icon|tile|card|display|displayed|visible|highlight"
         "|prefer blue|prefer green|prefer red|grey|darker", "§(?!'s| numbers?)"),
    Rule("remark", "symptom", "the login is broken", "is broken|is failing|fails|failed|crashes|hangs|not working"
         "|doesn't work|still|seems|looks|keeps|works|worked"),
    Rule("task", "errand", "fix the header",
         "^fix|^redo|^rerun|^retry|^revert|^undo|^find|^look|^investigate|^debug|^refactor|^implement|^continue|^try"
         "|^can you|^can u|^could you|^let's|^lets|^help me|^now|^then|^show me|^i need|^i want|^new feature"
         "|^start with the|^go ahead|^keep going|^carry on|^reinstall",
         r"§(?! (?:to )?(?:talk|discuss|tell|give you|you to|shift|move on)\b)"),
    Rule("task", "one-object", "add a tooltip",
         "^add|^write|^create|^make|^build|^change|^move|^remove|^delete|^rename|^review|^generate|^explain|^bump|^set"
         "|^update|^convert|^port|^replace|^scaffold",
         r"§ (?:an?|the|this|that|these|it|me|\w+$)\b(?!.*\b(?:all|every|each|any)\b)"),
    Rule("program", "role", "You are a release-notes writer", "^you are|^you're|^act as|^your role is|^your task is",
         r"^§ (?:an?|the|to|now|my|claude|acting)\b(?! (?:bit|little|lot|idiot|genius|best|one|liar)\b)"),
    Rule("program", "notice", "Implement the following plan:",
         "^implement the following plan|^please implement this plan|^another claude session sent|^[system|^system:"
         "|^this session is being continued|^base directory for this skill|^caveat: the messages|^stop hook feedback"),
    Rule("preamble", "look-at-this", "thoughts on this", "this$|these$|following|below|^here is|^here's|^heres|page$"),
    Rule("handover", "material", "translate the email",
         "pasted|^translate|^summarize|^summarise|^proofread|said$|says$|wrote$|sent$|readme$|docs$|email$|ticket$"
         "|spec$|notes$|prompt$|tooltip$|message$|text$|follow it"),
    Rule("personal", "myself", "I prefer tabs",
         "^i prefer|^i like|^i hate|^i use|^i always|^i never|^i usually|^i generally|^i'm on|^im on|^i am on|^call me"
         "|my name|my preference|my machine|my laptop|my projects|when you$"),
    Rule("personal", "your-replies", "keep your answers short",
         "your answers|your replies|your responses|your summaries|your explanations|answer|reply|respond|talk|speak"
         "|apologize",
         r"^(?:from now on |going forward )?(?:always |never |don'?t )?§ (?:in|to me|me|briefly|concisely)\b"
         r"|(?:keep|make|in|end|start) §"),
    Rule("local", "here", "we use pnpm here", "here|this repo|this repository|this project|this codebase|this app",
         "(?<!from )§"),
    Rule("shared", "ours", "our API", "we|our|team|service|endpoint|webhook|staging|prod|production"),
    Rule("place", "in-folder", "never touch", "in$|under$|inside$|touch$|edit$|modify$|change$|for$",
         r"^(?:from now on,? )?§|^(?:never|don'?t|do not)(?: \w+)? §"
         r"|^(?:never|don'?t|do not|no) .*(?:files?|anything|code) §"),
    Rule("LESSON", "lesson", "seed first, otherwise it breaks", "lesson|otherwise|or else|workaround"),
    Rule("DECISION", "decision", "we chose Go", "decided|agreed|settled on|standardized|switched|migrated|moved|chose"),
    Rule("PREFERENCE", "preference", "I like tabs", "prefer|preference|i like|i hate|^answer|^reply|^respond|^call me"),
    Rule("PROCEDURE", "procedure", "before a release, tag it", "^whenever|^when|^every time|^each time|^before|^after"),
    Rule("CONSTRAINT", "constraint", "never guess",
         "never|always|must|should|don't|do not|not to|^stop|^avoid|^no|only|convention"),
    Rule("plea", "memory-words", "write a rule for yourself",
         "remeber|rember|memorize|claude.md|claude md|agents.md|gemini.md|a rule|your memory|how many times|told you"),
    Rule("signal", "universal", "money is always in cents",
         "always|never|ever|every time|everywhere|whenever|by default|in general|rule of thumb|next time|in future"
         "|convention|whole codebase|remember|policy|prefer|i'd rather|id rather|as usual|from you|each time",
         r"^(?!.*\b(?:it|it's|its|i|i've|ive|can't|don't) §|§ mind)"),
    Rule("signal", "ban", "no sleeps in tests", "don't|do not|no|not allowed|stop|quit|shouldn't|without asking",
         r"^§ (?:\w+ (?:in|on|for)\b|need to|(?:(?!i |it|th)\w+ ){0,2}\w+s$)"
         r"|\b(?:you|u|we|and|but|please|just) § (?!have|know|see|need|get)|^§ \w+ing\b|(?:is|are) §"),
    Rule("signal", "in-folder", "in packages/legacy use npm", "^in|^under", r"§ \S+/\S* (?:we |only )?(?:use|don|no )"),
    # Mostly a go-ahead for this once, so it never ends a prohibition by itself.
    Rule("signal", "permission", "you can push to main now", "^you can|^you may", r"§ (?:\S+ ){3,}now$"),
    Rule("signal", "reproach", "like i said, no mocks",
         "like i said|as i said|i asked you|before you|ask me|ask first|ask before|told u|you should|can't stand"),
    Rule("signal", "setting", "I'm on Windows",
         "i prefer|i'm on|im on|i am on|we're on|were on|we are on|we use|we're using|we are using|i'm using|we don't"
         "|we keep|this machine|my machine|my shell|my editor|my setup|this repo|this codebase|this project|our team"
         "|the team|another team|we decided|we agreed|my laptop|this laptop|i'm a|im a|i am a|we only"
         "|we settled"),
    Rule("signal", "whereabouts", "my python is at /opt/bin", "is at|lives at|lives in|is installed|are all",
         r"^(?:my|our|the) (?:\S+ ){1,2}§ [~./_]|^(?:my|our) (?:\S+ ){1,2}§"),
    Rule("signal", "ownership", "it's a yarn repo", "repo|codebase|monorepo|shop|team|company|we|our",
         r"\b(?:it'?s|is) an? (?:\w+ ){1,2}§$"
         r"|^§ (?:do|keep|name|write|put|run|deploy|follow|support|target|pin|ship)\b"),
    Rule("plea", "again", "you did it again", "again|keep|keeps", r"\b(?:you|u) (?:\w+ ){1,6}§|\b(?:you|u) §|^§ with"),
    Rule("news", "as-of-now", "tickets are in Linear now",
         "now|no more|gone|instead|new limit|limit is|replaced|replaces|switched|switch to|changed to|moved|migration"
         "|upgraded|bumped|renamed|dropped|retired|we left|shut down|should be|heads up|the default|standard|since"),
    Rule("trace", "wish", "I want tabs", "i want|i like|i hate|i'd like|i expect|make sure|be sure|please$|pls$"),
    Rule("trace", "ours", "our copy is British", "we|our", "§ (?!need|can|should|could|will|just|want|have|were)"),
    Rule("trace", "negation", "tabs, not spaces", "not|no|without|nothing", "§."),
    Rule("trace", "occasion", "after you edit", "when you|when u|after you|if you|before you|by hand|myself"),
    Rule("trace", "obligation", "it must be green", "must|should|has to|have to|supposed to|avoid"),
    Rule("trace", "scope", "every one", "every|any|anything|only|whole|everything|in all|for all"),
    Rule("trace", "contrast", "tabs rather than spaces",
         "instead|rather than|^keep|goes in|go in|belongs|belong|lives|live in"),
)
# fmt: on
