"""The many ways to spell mathematics, in ASCII, Unicode and LaTeX, reduced to the one that the parser reads."""

import re
import unicodedata

# ξ is spelled ksi, since xi is the sample x_i.
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu ksi pi rho sigma tau phi chi psi Delta"
)
GREEK = dict(zip("αβγδεζηθκλμξπρστφχψΔ", _GREEK_NAMES.split(), strict=True))

# In a string without the prefix r, Python has turned the start of \frac or \nabla into a control character.
_ESCAPES = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\t": "t", "\r": "r", "\n": "n"}
_ESCAPED = re.compile(
    r"[\a\b\f\v]|\t(?=imes|ext\{|frac|ag\{|ilde)|\r(?=ight|vert)|\n(?=abla|eq? |onumber|otag)"
)

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"  # three deep

# Applied in this order.
_SPELLINGS = [
    # Layout
    (r"\\(?:math[a-z]+|operatorname|text)\{(E|V|[Vv]ar|[Cc]ov|d|F|H)\}", r"\1"),
    (rf"\\(?:under|over)brace ?({_BRACED})(?:[_^](?:{_BRACED}|\w))?", r" \1 "),
    (rf"\\cancelto{_BRACED}|\\(?:text)?color\{{\w+\}}|\\(?:boxed|[bx]?cancel|underline)(?=\{{)", " "),
    (r"\\([{}|])", r"\1"),
    (
        r"\\(left|right|[bB]igg?[lr]?|displaystyle|limits|q?quad|math[a-z]+|operatorname|text)(?![a-zA-Z])",
        " ",
    ),
    (r"\\(tag|label)\*?\{[^{}]+\}|\\no(number|tag)|\ufe0f", " "),
    (r"\\[,;!\\ \[\]()]|[$&`]|\b(sp|sympy)\.", " "),
    (r"\\[dt]?frac ?(\d)(\w)", r"(\1/\2)"),
    (r"(\\[dt]?frac) ?(\w)(?=\{)", r"\1{\2}"),
    (rf"(\\[dt]?frac ?{_BRACED})(\w)", r"\1{\2}"),
    # Signs
    (r"\\(?:overset|underset|stackrel)\{(?:[^{}]|\{[^{}]*\})*\}\{([^{}]*)\}", r" \1 "),
    (rf"(?<=[=≤≥])(\^{_BRACED}|\([a-c\d]\)=|\([a-c]\)(?= ))", " "),  # a label on the sign
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\[lc]?dots|…+|⋯|·{3}|\.{3,}", " … "),
    (r"\\cdot|\\times|[·×⋅∗]", "*"),
    (r"\\div(?![a-z])|÷", "/"),
    (r"(?<![\w,])(?<!, )0,(?=\d+(?![\d,)\]}]))", "0."),
    (r"∵|\\because", " since "),
    (r"∀|\\forall", " for all "),
    (r"<?==?>|<?->|[⇒⟹⇔⟺→∴]|\\(implies|iff|(Left|Long)?[Rr]ightarrow)", " so "),
    (r"\\le(q|qslant)?(?![a-z])|[≤⩽≦]|=<", "<="),
    (r"\\ge(q|qslant)?(?![a-z])|[≥⩾≧]", ">="),
    (r"\\neq?(?![a-z])|≠", "!="),
    (r"==|:=|[≡≜≔]|\\(equiv|triangleq|coloneqq)", "="),
    (r"[−–]", "-"),
    (r"\\[lr]?[Vv]ert|\\mid|‖", "|"),
    (r"\| *([HF]_\{?k\}? *(?=[\])])|w_k *(?=\]))", ""),  # E holds the history fixed anyway
    # Sums
    (r"[Σ∑]|\bSUM(?![A-Z])", " sum"),
    (rf"sum\^({_BRACED}|\w)_({_BRACED})", r"sum_\2^\1"),
    (r"(?<=[a-z]=\d) to |(?<=[a-z] = \d) to ", ".."),
    (
        r"sum (?:from|over) ([a-z] ?= ?\d\.\.\S+) of|sum ?[(\[]([a-z] ?= ?\d ?(?:\.\.|…)[^()\[\]]+)[)\]]",
        r"sum_{\1\2}",
    ),
    (r" for ([a-z]) in range\((\w+), ?([^()]+)\)", r", \1=\2..\3 - 1"),
    (r"sum_([a-z]=\d+)", r"sum_{\1}"),
    (r"(_|\}\^|_\d\^)([a-z][+-]1)(?=\s|$)", r"\1{\2}"),
    (r"(?<=\S) for ([a-z]) (in|=) (?=\d+ ?(\.\.|…))", r", \1="),
    # Derivatives
    (r"(∂|\\partial)(?=_)", "∇"),
    (r"∂|\\partial ?", "d"),
    (r"\\[dt]?frac\{d\}\{d ?(\w+)\}|\(d/d ?(\w+)\)|\bd ?/ ?d ?(w_k|[a-z])", r" ∇_{\1\2\3} "),
    (r"\\[dt]?frac\{d ?([^=]+?)\}\{d ?(\w+)\}", r" (∇_{\2} (\1)) "),
    (r"(?<![A-Za-z_])d ?((?:[(A-Z]|f\()[^=]*?) ?/ ?d ?(w_k|[a-z])\b", r" (∇_{\2} (\1)) "),
    (r"\\nabla|\b(nabla|grad)(?![a-z])|\bD(?=_(?!\{?[ijkmn\d]))", "∇"),
    # Names
    (r"(\b|(?<=sum))(VAR|V(?=\[|\((?!w\))))", "Var"),
    (r"\b(cov|COV)(?=[(\[])", "Cov"),
    (r"\\var(?=epsilon|theta|rho|phi)", " "),
    (r"\\xi(?![a-z])", " ksi"),
    (r"sigma2\b", "sigma^2"),
    (r"delta_(ij|\{i,? ?j\})", " KroneckerDelta(i, j)"),
    (r"\\(bar|overline|hat|tilde) ?(?:\{(\w)\}|(\w))", r" \2\3\1 "),
    (r"(?<![A-Za-z_])([a-z])(\^\{?(\*|\\ast|\\star)\}?|_\*|\*(?=\s*([)\]},=<>+^]|$)))", r"\1_star"),
    (r"(?<![a-z])w\*(?=[ |-])", "w_star"),
    (r"(?i:\b(lhs|left([ -]hand)? side)\b|\bstart(?=\s*=)|左[边式端]|原式)", " LHS "),
    (r"(?i:\b(rhs|right([ -]hand)? side)\b|(?<==) *goal\b|\bgoal(?=\s*=)|右[边式端])", " RHS "),
    (r"\*\*", "^"),
    (r"\\(?=[a-zA-Z])", " "),
]
_PATTERNS = [(re.compile(pattern), spelling) for pattern, spelling in _SPELLINGS]


def unescaped(text: str) -> str:
    """The text with the backslashes of its LaTeX commands put back."""
    return _ESCAPED.sub(lambda found: "\\" + _ESCAPES[found[0]], text)


def normalised(line: str) -> str:
    """One line, spelled as the parser expects."""
    line = re.sub("[①-⑳]", ";", line)  # the number of a case, which would otherwise become a factor
    line = re.sub(r"[⁰¹²³⁴-⁻ᵏᵐⁿ]+", lambda found: f"^{{{found[0]}}}", line)
    line = re.sub(r"[₀-₎ₐ-ₜᵢⱼ]+", lambda found: f"_{{{found[0]}}}", line)
    line = line.translate({ord("½"): "(1/2)", ord("【"): "[", ord("】"): "]", 0x304: "bar", 0x305: "bar"})
    line = re.sub("|".join(GREEK), lambda found: f" {GREEK[found[0]]}", unicodedata.normalize("NFKC", line))
    for pattern, spelling in _PATTERNS:
        line = pattern.sub(spelling, line)
    return line
