"""What one line says about how things went, by the words that programs use in English and Chinese."""

import re
from enum import IntEnum
from functools import lru_cache


class Sign(IntEnum):
    NONE = 0
    WARNING = 1  # also a line that only speaks of trouble
    FAILED_CASE = 2  # names what failed: `FAILED test_refund`
    ERROR = 3  # says what is wrong: `KeyError: 'fr'`
    FAILED_TOTAL = 4  # `2 failed, 306 passed`
    EXIT = 5  # `make: *** Error 2`


FAILURES = (Sign.FAILED_CASE, Sign.ERROR)
SCANNED = 600  # characters of each line


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# A lower-cased line with none of these has no sign. Testing that is far cheaper than the patterns below.
_CLUE = _any_of(
    r"err|fail|fatal|panic|exception|traceback|assert|critical|severe|not |n't |denied|refused|no such",
    r"unable|timed? ?out|segmentation|killed|abort|dumped|warn|exit|conflict|undefined|unresolved|invalid",
    r"missing|problem|reject|crash|sig[sakbi]|out of memory|no space|illegal|\A[ef]\d*:? |\[crit|\[emerg",
    r":\d+:\d+: |\W5\d\d\b|[✗✕✖✘×●❌错败常法超找拒警致冲没止杀权不退]",
)
_PASSING = _any_of(
    r"[✓✔√○↓]|ok\b|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT|NAME)|\(pass\)|# Subtest:",
    r"Passed \S|\[ +(?:OK|RUN) +\]|已通过 |\S+\.py::(?!.*\b(?:FAILED|ERROR)\b)",
)
# These may stand anywhere in a line, so they are slow to look for, and have a clue of their own.
_PASSED_CLUE = _any_of(r"PASSED|SKIPPED|XFAIL|\.\.\.")
_PASSED = _any_of(
    r"(?!.*\bFAILED\b).*?(?:\b(?:PASSED|SKIPPED|XFAIL)\b|\.\.\. ?(?i:ok|ignored|skipped|passed)\b)",
)
# A script that a CI service echoes, or code that a traceback quotes, only mentions failures.
_CODE = _any_of(
    r"(?:\++ |> +|[>\d ]+\| +)?(?:echo|printf?|if|elif|raise|throw|except|catch|def|class|import|with)[ (]",
    r"// |[^|:]*\|\| |>? ?\d+ +\| ",
)
_NOTHING_WRONG = _any_of(
    r"^\W*\d+ problems? \(0 errors",
    r"(?i:\b(?:0|no|without|expected) (?:\w+ )?(?:error|fail|problem|warning)\w*)",
    r"(?i:(?:error|fail|warning|exception)[\w-]{0,20}\"?(?: ?[:=] *| +(?=0(?:$|[,;])))"
    r"(?:0(?![\w.:])|(?:null|nil|\(?none|false)\b(?! \w)|\"\"|\[\]|\{\}))",
    r"(?:失败|错误|异常|警告)数?[:： ]*0(?![\dx])|(?<!\d)0 ?[个条项]?(?:失败|错误|警告)",
    r"(?:没有|无|未发现)(?:错误|异常|失败)",
)
_EXIT = _any_of(
    r"(?i:\bexit(?:ed|ing)?(?: with)?(?: exit| non-zero)?[ _](?:code|status)):? \(?-?[1-9]",
    r"\*\*\* .*(?:Error|错误) \d+$|退出(?:代?码|状态)[:： 为]*-?[1-9]",
)
_FAILED_TOTAL = _any_of(
    r"(?<![\w.:/-])[1-9]\d* (?:\w+ )?(?i:fail(?:ed|ing|ures?)|errors?|problems?)"
    r"(?:$|[,.;:)]| [(|=]| in | generated| out of)",
    r"(?:\b(?i:failed|failures|errors)|errorCount)\"?(?:: *|=)[1-9]\d*(?:$|[,.;)}]| \w+[=:])",
    r"^[#ℹ] fail [1-9]|(?i:\bbuild fail(?:ed|ure)\b|\bresult: fail)|^FAIL(?:ED)?!?$",
    r"失败数?[:： ]*[1-9]\d*(?:$|[,，。]| ?[个条项])|(?<!\d)[1-9]\d* ?[个条项](?:失败|错误)",
)
_CRASH = (
    r"Segmentation fault|\(core dumped\)|\bAborted\b|\bKilled\b|Bus error|Illegal instruction"
    r"|\bSIG(?:SEGV|ABRT|KILL|BUS|ILL)\b|[Oo]ut of memory|段错误|已中止|已杀死"
)
_SYSTEM_ERROR = (
    r"No such file or directory|Permission denied|command not found|Connection refused|No space left"
    r"|: not found$|is not recognized as|没有那个文件|权限不够|未找到命令"
    r"|不是内部或外部命令|拒绝访问|系统找不到"
)
_EXCEPTION = r"(?:Error|Exception|Failure)(?: \[\w+\])?: "
_LABEL = r"(?i:error|fatal(?: error)?|panic)(?:\[\w+\]| [A-Z]+\d+)? ?:(?!:)"
# This is tried before _ERROR, since a test's name may hold a word such as "error".
_NAMES_A_CASE = _any_of(
    r"FAILED |not ok\b|--- FAIL|[✗✕✘×] |● (?!Console)|(?:FAIL|ERROR): test\w* \(|.* \.\.\. (?:ERROR|FAIL)"
)
_ERROR = _any_of(
    rf"(?<![\w/.-])(?:(?:ERROR|ERRO|ERR!|FATAL|CRITICAL|SEVERE|PANIC|CONFLICT)(?![\w/.-])|{_LABEL}|error  )",
    rf"{_EXCEPTION}|{_CRASH}|{_SYSTEM_ERROR}|<tool_use_error>|^(?:npm )?error |^E {{2,}}\S|^[EF]\d{{4}} \d",
    r"(?i:(?:level|severity)\W{1,4}(?:error|fatal)|\[(?:error|fatal|crit|emerg)\]|assertion.{0,80} failed)",
    r"^(?:[\w./-]+: ){0,2}(?:[Cc]annot|[Cc]ould not|[Uu]nable to|[Ff]ailed to) |^E: ",
    r"^\S+\.\w+:\d+:\d+: (?! *(?i:warning|note|info|help|required|in |警告|附注))",
    r"\"(?:errors?|exception)\": ?[\"\[{]|\": ?\"(?i:error|fatal|fail(?:ed|ure)?)\"",
    r"\bpanicked at|undefined reference|错误|失败|异常|致命|冲突|无法",
)
_FAILED_CASE = _any_of(
    r"(?<![\w/-])FAIL(?:ED|URES?)?(?![\w/-])|^(?:[✖❌]|Failed \S|(?i:failures):$|# +Failed test)",
    r"Traceback \(most|(?:\.\.\.|\*\*\*) ?Failed|(?:\bfailed[.!]?|Error|Exception|Failure):?$",
)
_WARNING = _any_of(
    r"(?<![\w/.-])(?i:errors?|fail(?:ed|ing|ures?|s)?|exception|denied|refused|rejected|not found|no such"
    r"|timed out|cannot|can't|could not|unable|invalid|missing|unresolved|crashed|killed|warn(?:ing)?)"
    r"(?![\w/-]|\.\w)",
    r"(?:status\w*|code|HTTP/[\d.]+)\W{1,3}5\d\d\b|Warning:|超时|找不到|拒绝|警告",
)
_CALLED_A_WARNING = _any_of(
    r"(?i:(?:\S+ +){0,2}?\W{0,3}(?:warn(?:ing)?|note|debug|警告)\b(?!.*\berror:))",
    r".{0,60}\blevel\W{1,4}(?:debug|warn)",
)
# Inside code, prose or a diff, only a line that opens as a program's complaint is a failure.
_COMPLAINT = _any_of(
    rf"Traceback \(most|[\w.$]*{_EXCEPTION}\S|(?:[\w./:()\\,-]+ )?{_LABEL} \S|(?:ERROR|FATAL|FAILED|FAIL)\s",
    rf"--- FAIL|not ok\b|npm (?:error|ERR!)|(?:[\w./-]+: .*)?(?:{_CRASH}|{_SYSTEM_ERROR})",
    r"(?:致命)?错误[:：]",
)
_OPENS_AS_TOTAL = _any_of(
    r"(?i:\W*(?:tests?|test suites|test result|tests run|result):|ran \d+ tests?)",
    r"(?i:success\b|all .*(?:passed|successful))|[#ℹ] pass \d",
    r"(?:OK|PASS)(?: \(.*\))?$|ok\s+\S+\s+(?:[\d.]+s|\(cached\))",
)
# As with a passing test, what may stand anywhere in a line has a clue.
_TOTAL_CLUE = _any_of(r" pass| failures| assertions|: +\d| (?i:succe)|通过|成功")
_TOTAL = _any_of(
    r"\b\d+ (?:tests? |examples?, |runs?, )?(?:pass(?:ed|ing)?\b|\d+ (?:failures|assertions))",
    r"(?i:\bpassed: +\d|\bbuild succe)|(?:通过|成功)\D{0,3}\d|\d ?个?通过",
)
# A closing quotation mark would make these words a value, as in `status was "completed successfully"`.
_SUCCESS = re.compile(r"(?i)(?:\b(?:completed|finished|passed) successfully|成功)[^\w\"'`”’」]*$")
_DENIES_OR_EXPECTS = re.compile(
    r"(?i)\b(?:not?|none|never|only|should|must|want|expect\w*|assert\w*)\b|n['’]t\b|[不未没否]|期望|预期|应该"
)
_FRAME = _any_of(
    r"at \S|File \"|--> |❯ |#\d+ +0x|\d+: +\S+::|from \S+:\d|(?:async )?\S+ \(\S+:\d+:\d+\)$",
    r"\S+\.\w+:\d+(?::\d+)?(?:: in | \+0x|:?$)",
)


def sign_of(line: str) -> Sign:
    """`line` has no indentation."""
    return _sign_of_start(line[:SCANNED])


@lru_cache(maxsize=1024)  # a fold reads each output several times
def _sign_of_start(line: str) -> Sign:
    if not _CLUE.search(line.lower()) or is_passing(line) or _CODE.match(line):
        return Sign.NONE
    line = _NOTHING_WRONG.sub("", line)
    if _EXIT.search(line) and not re.search(_EXCEPTION, line):
        return Sign.EXIT
    if _FAILED_TOTAL.search(line):
        return Sign.FAILED_TOTAL
    if _CALLED_A_WARNING.match(line):
        return Sign.WARNING
    if _NAMES_A_CASE.match(line):
        return Sign.FAILED_CASE
    if _ERROR.search(line):
        return Sign.ERROR
    if _FAILED_CASE.search(line):
        return Sign.FAILED_CASE
    return Sign.WARNING if _WARNING.search(line) else Sign.NONE


def is_passing(line: str) -> bool:
    """Whether it is one of the many lines that say that a test started, passed or was left out."""
    line = line[:SCANNED]
    return bool(_PASSING.match(line) or (_PASSED_CLUE.search(line) and _PASSED.match(line)))


def is_complaint(line: str) -> bool:
    return bool(_COMPLAINT.match(line[:SCANNED]))


def is_total(line: str) -> bool:
    """Whether it sums up a run that passed or failed."""
    line = line[:SCANNED]
    return bool(_OPENS_AS_TOTAL.match(line) or (_TOTAL_CLUE.search(line) and _TOTAL.search(line)))


def claims_success(line: str) -> bool:
    """Whether it ends by saying that something went well, and not merely that it should have."""
    return bool(_SUCCESS.search(line)) and not (_DENIES_OR_EXPECTS.search(line) or sign_of(line))


def is_frame(line: str) -> bool:
    """Whether it only points at a place in code, as the lines of a stack trace do."""
    return bool(_FRAME.match(line[:SCANNED]))


def is_ci_mark(line: str) -> bool:
    """Whether GitHub, Azure or GitLab says with it that a step has failed."""
    return line.startswith(("##[error]", "ERROR: Job failed"))
