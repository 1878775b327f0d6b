"""Errors that beginners meet in this course, each with what to change. The first that fits is shown."""

from exercises import notation
from grader.checks import Slip
from grader.i18n import N_

FORMULAS = ("convergence", "proofs", "bounds")
PROOFS = ("proofs",)

# How Python's errors name the values of SymPy, of notation.py and of callbacks.py.
EXPRESSION = r"'(?:Symbol|Random|Indexed|Add|Mul|Pow|E|D|Sum|Abs|Half|One|Integer|Rational|Float|log|exp|f)'"
STEP = r"(?:Step|Stages)"
OPERANDS = r"(?:unsupported operand|not supported between|bad operand).*"

NOTATION = [
    Slip(
        N_("sp.E is the number e. The expectation is plain E(...), from exercises.notation."),
        r"'Exp1' object is not callable",
        r"\bE\(",
        PROOFS,
    ),
    Slip(
        N_("The expectation is written E(...), from exercises.notation."),
        r"(?:name|has no attribute) '(?:mean|Mean|EX|E_X|Ex|Expectation|expectation|mu)'",
        modules=PROOFS,
    ),
    Slip(N_("E takes one argument: E(expr)."), r"\bE\.__new__\(\)"),
    Slip(N_("D takes an expression and then the variable: D(expr, w)."), r"\bD\.__new__\(\)"),
    Slip(
        N_("A derivative is written D(expr, w), with no prime and no d/dw."),
        r"unterminated string(?=.*\n.*\bf')|invalid character '[∇∂]'|^NameError: name '(?:dw|df|grad"
        r"|nabla|diff|Derivative)'",
        modules=PROOFS,
    ),
    Slip(
        N_("The loss f needs its two arguments, a parameter and a sample: f(..., ...)."),
        rf"SympifyError: f$|{OPERANDS}'UndefinedFunction'",
        modules=PROOFS,
    ),
    Slip(
        N_("An item of a sequence takes square brackets: x[k], not x(k)."),
        r"'(?:Samples|IndexedBase)' object is not callable",
    ),
    Slip(
        N_("An item of a sequence takes square brackets: write {name}[{index}]."),
        r"^NameError: name '(?P<name>[xdyW]|a(?=_?i))_?(?P<index>[ikn1])'",
        modules=PROOFS,
    ),
    Slip(
        N_("The estimate before update k is the one symbol w_k, and its step size is alpha_k."),
        r"^NameError: name '(?:alpha|a_k|ak|wk|alphak|α|α_k)'",
        modules=PROOFS,
    ),
    Slip(
        N_(
            "A single symbol takes no index. The sequences here are x, d, W, a and y, while w_k and alpha_k "
            "are whole names."
        ),
        r"'(?:Symbol|Random)' object is not subscriptable",
        r"\b(?:[wXYuv]|w_k|alpha_k)\[",
        PROOFS,
    ),
    Slip(
        N_('The name of a rule is a text, so put it in quotes: "{name}".'),
        r"^NameError: name '(?P<name>algebra|linearity|interchange|differentiate|split|shift|given)'",
        modules=FORMULAS,
    ),
    Slip(
        N_('This name is a text, so put it in quotes: "{name}".'),
        r"^NameError: name '(?P<name>[A-J](?=')|slope|squares|unbiased|variance)'",
        r"\b(?P=name)\s*[:,\]}]",
        ("convergence",),
    ),
    Slip(
        N_("{name} is not imported. Add `from exercises.notation import {name}` at the top of the file."),
        rf"^NameError: name '(?P<name>{'|'.join(notation.__all__)})'",
        modules=("bounds",),
    ),
    Slip(
        N_("{name} is not imported. Add `from exercises.notation import {name}` at the top of the file."),
        r"^NameError: name '(?P<name>[DEWXYadfikmnuvwxy]|Sum|w_k|alpha_k|sigma)'",
        modules=PROOFS,
    ),
    Slip(
        N_("Return the set itself, such as an sp.Interval, with no symbol p in it."),
        r"^NameError: name 'p'",
        r"^return\b.*(?:[<>]=?\s*p\b|\bp\s*[<>])",
        ("convergence",),
    ),
    Slip(
        N_('A symbol\'s name is a text: sp.Symbol("t"), or sp.symbols("s t") for several.'),
        r"^(?:Name|UnboundLocal)Error.*? '(?P<name>\w+)'",
        r"[sS]ymbols?\((?P=name)\b",
    ),
    Slip(
        N_(
            'This file has only the symbol k. For another, first write {name} = sp.Symbol("{name}"). If '
            "{name} stands for a number, write that number."
        ),
        r"^NameError: name '(?P<name>[ijnpwx])'",
        modules=("convergence",),
    ),
    Slip(
        N_("Put a comma after each line of the proof, between one pair (expression, rule) and the next."),
        r"'tuple' object is not callable|indices must be integers or slices, not tuple",
        r'""',
        FORMULAS,
    ),
]

SYMPY = [
    Slip(
        N_("Add `import sympy as sp` at the top of the file, and write sp. before SymPy's functions."),
        r"^NameError: name '(?:sp|sympy|sym)'",
    ),
    Slip(
        N_(
            "A formula is built with SymPy's functions, not with those of NumPy or math. Write sp. in "
            "place of {name}., as in sp.log."
        ),
        r"^NameError: name '(?P<name>np|numpy|math)'",
        modules=FORMULAS,
    ),
    Slip(
        N_("SymPy writes infinity as sp.oo."),
        r"(?:^NameError: name|'sympy' has no attribute) '(?:oo|[iI]nf|[iI]nfty|[iI]nfinity)'",
        modules=FORMULAS,
    ),
    Slip(
        N_("SymPy writes the natural logarithm as sp.log(t), and e to the power t as sp.exp(t)."),
        r"(?:^NameError: name|'sympy' has no attribute) '(?:ln|e)'",
        modules=FORMULAS,
    ),
    Slip(
        N_("{name} is not built into Python. Write sp.{name} for SymPy's."),
        r"^NameError: name '(?P<name>sqrt|log|exp|sin|cos|pi|Abs|Min|Max|Rational|Interval|Piecewise|Sum"
        r"|Symbol|symbols|summation|limit|diff|factorial|harmonic|simplify|S|EulerGamma)'",
        modules=FORMULAS,
    ),
    Slip(
        N_("Write the name of the letter {name} in Latin letters. SymPy's constants have sp. before them."),
        r"^NameError: name '(?P<name>[α-ω])(?:_?k)?'",
        modules=FORMULAS,
    ),
    Slip(
        N_(
            "A sum over symbols is written Sum(term, (i, first, last)), with a capital S and the limits "
            "in brackets of their own. Outside the proofs it is sp.Sum."
        ),
        r"Invalid limits given|specify dummy variables|Sum requires values|'sympy' has no attribute 'sum'"
        r"|name '(?:Σ|SUM|Sigma)'|type 'Sum' is not|invalid character '∑'",
        modules=FORMULAS,
    ),
    Slip(
        N_(
            "Python's sum, range and for need actual numbers. A sum over symbols is written Sum(term, (i, "
            "first, last)), with a capital S. Outside the proofs it is sp.Sum."
        ),
        rf"(?:{EXPRESSION}|'Infinity') object (?:is not iterable|cannot be interpreted as an integer)|sum\(\) takes",
        r"\b(?:sum|range)\(",
        FORMULAS,
    ),
    Slip(
        N_("Python's {name} cannot compare symbols. Use SymPy's sp.Min or sp.Max, with a capital letter."),
        r"truth value of Relational",
        r"(?<![\w.])(?P<name>min|max)\(",
    ),
    Slip(
        N_("SymPy spells these with a capital letter: sp.Min, sp.Max, sp.Abs."),
        r"'sympy' has no attribute '(?:min|max|abs)'",
    ),
    Slip(
        N_(
            "A symbol has no value yet, so `if` cannot choose by it. Write cases as sp.Piecewise((value, "
            "condition), (other_value, True))."
        ),
        r"truth value of Relational",
        r"\b(?:if|elif|while)\b",
    ),
    Slip(
        N_(
            "NumPy and math work on numbers, not on symbols. Use SymPy's functions, such as sp.sqrt, "
            "sp.log, sp.Abs and sp.Min."
        ),
        rf"loop of ufunc does not support|Cannot convert (?:expression|symbols)|truth value of Relational"
        rf"|{EXPRESSION} object cannot be interpreted",
        r"\b(?:np|numpy|math)\.|\b(?<!\.)(?:sqrt|log|exp)\(",
        FORMULAS,
    ),
    Slip(
        N_(
            "Python cannot decide a comparison that holds a symbol. Write a range of numbers as an "
            "sp.Interval, and join conditions with & and |, each in round brackets."
        ),
        r"truth value of Relational",
    ),
    Slip(
        N_(
            "An expression with a symbol in it is not a number. Leave out float, int and round, and use "
            "SymPy's functions."
        ),
        r"Cannot (?:convert expression to|convert symbols to|round symbolic)",
    ),
    Slip(
        N_("sp.Rational takes two whole numbers. To divide anything else, write /."),
        r"^TypeError: invalid input",
        r"Rational\(",
    ),
    Slip(
        N_("Each case of sp.Piecewise is a pair: sp.Piecewise((value, condition), (other_value, True))."),
        r"ExprCondPair|Second argument must be a Boolean",
    ),
    Slip(
        N_(
            "An interval takes its two ends in round brackets: sp.Interval(a, b), or sp.Interval.open(a, "
            "b), and likewise .Lopen and .Ropen."
        ),
        r"^TypeError: (?:Interval\.\w+\(\)|type 'Interval')|'Interval' (?:object )?has no attribute"
        r"|'sympy' has no attribute '[LR]open'",
    ),
    Slip(
        N_("Python has no half-open brackets. Use sp.Interval, as the docstring describes."),
        r"closing parenthesis .* does not match",
        r"^return [(\[][^()\[\]]*,[^()\[\]]*[)\]]$|Interval[(\[][^()\[\]]*[)\]]$",
        ("convergence",),
    ),
    Slip(
        N_("A limit is written sp.limit(expr, symbol, point), with sp.oo for infinity."),
        r"^TypeError: (?:limit|Limit\.__new__)\(\)|'sympy' has no attribute 'lim'",
    ),
    Slip(
        N_('A symbol\'s name is a text: sp.Symbol("t"), or sp.symbols("s t") for several.'),
        r"name should be a string|symbols\(\) takes",
    ),
    Slip(
        N_("This is a constant, not a function. Write it with no brackets after it, or with * before them."),
        r"'(?:Pi|Exp1|EulerGamma|Infinity)' object is not callable",
    ),
    Slip(
        N_(
            "An expression cannot be called. For a product, write the *: t*(t + 1). For its value at a "
            "point, write expr.subs(symbol, value)."
        ),
        rf"{EXPRESSION} object is not callable",
    ),
    Slip(
        N_("To put a value in for a symbol, write expr.subs(symbol, value)."),
        r"^(?:TypeError: .*subs\(\)|ValueError: .*(?:passed to subs|subs accepts))",
    ),
    Slip(
        N_(
            "Python's {name} needs several values, and this is one expression. To find its extremes, "
            "reason about it or use sp.minimum and sp.maximum."
        ),
        rf"{EXPRESSION} object is not iterable",
        r"\b(?P<name>min|max)\(",
    ),
    Slip(
        N_("{name} is a function of SymPy's, not a method: write sp.{name}(expr)."),
        rf"{EXPRESSION} object has no attribute '(?P<name>sqrt|log|exp|sin|cos)'",
    ),
    Slip(
        N_(
            "SymPy writes a power with **, a fraction of whole numbers as sp.Rational(3, 7), and any "
            "other quotient with /."
        ),
        r"(?:^NameError: name|'sympy' has no attribute) '(?:pow|[pP]ower|square|Fraction|Frac|frac)'"
        r"|\b(?:frac|fraction)\b.* takes",
        modules=FORMULAS,
    ),
    Slip(
        N_(
            "A single symbol or expression takes no index. Write a formula in the symbol itself, and give "
            "functions round brackets."
        ),
        rf"{EXPRESSION} object is not subscriptable",
        r"\w\[",
    ),
    Slip(
        N_("A function is used here as if it were a value. Call it, with its arguments in round brackets."),
        rf"{OPERANDS}'(?:type|FunctionClass)'",
    ),
    Slip(
        N_("Square brackets and braces do not group in Python. Use round brackets at every depth."),
        rf"SympifyError: [\[{{]|{OPERANDS}'(?:list|set)'|can't multiply sequence"
        rf"|{EXPRESSION} object is not subscriptable",
        r"(?:[-+*/()]|return)\s*[\[{]",
        FORMULAS,
    ),
    Slip(N_("Write the expression itself, with no quotation marks around it."), r"SympifyError: '", r'""'),
]

CALLBACKS = [
    Slip(
        N_("A step size is a function of k. Call it with round brackets, as in step(k)."),
        rf"'{STEP}' (?:object is not|has no len)|{OPERANDS}'{STEP}'|argument must be .*'{STEP}'",
    ),
    Slip(
        N_("A step size takes one argument, the number of the update, as in step(k)."),
        rf"{STEP}\.__call__\(\)",
    ),
    Slip(N_("draw() and noise() take no arguments. Each call gives one new value."), r"Tape\.__call__\(\)"),
    Slip(
        N_("draw and noise are functions. To get a value, call one with empty brackets: draw() or noise()."),
        r"^TypeError.*'Tape'",
    ),
    Slip(
        N_("grad takes two arguments, the estimate and then the sample: grad(w, x)."),
        r"Gradient\.__call__\(\)|^TypeError.*'Gradient'",
    ),
    Slip(
        N_(
            "observe and true_grad are functions of one argument, the estimate. Call them with round "
            "brackets, as in observe(w)."
        ),
        r"(?:Observe|Curve|Cubic|Identity)\.__call__\(\)|^TypeError.*'(?:Observe|Curve|Cubic|Identity)'",
    ),
    Slip(
        N_(
            "Your function is not given g itself. It can use only its own parameters, which the docstring "
            "describes."
        ),
        r"^NameError: name 'g'",
        r"\bg\(",
        ("robbins_monro",),
    ),
]

GENERATOR = [
    Slip(
        N_(
            "A Generator has no {name}. Its methods include rng.random(shape), rng.uniform(low, high, "
            "shape), rng.integers(stop), rng.choice and rng.normal."
        ),
        r"Generator' object has no attribute '(?P<name>\w+)'",
    ),
    Slip(
        N_("Draw with a method of rng itself, such as rng.integers(stop) or rng.uniform(low, high, shape)."),
        r"^NameError: name '(?:rand[in]?|randint|randperm|random|uniform|choice)'"
        r"|'numpy' has no attribute '(?:rand\w*|uniform|choice)'",
        modules=("gradient_descent",),
    ),
    Slip(
        N_("Draw with a method of rng itself, such as rng.integers(stop) or rng.uniform(low, high, shape)."),
        r"Generator' object is not callable|'numpy.random' has no attribute"
        r"|^AttributeError.*(?=.*\n.*\brng\.random\.)|Population must be a sequence",
    ),
    Slip(
        N_("A Generator takes the shape of its result as one argument, named size: size=(3, 4)."),
        r"as a data type|(?:uniform|random)\(\) takes at most|unexpected keyword argument '(?:shape|n|k)'",
        r"\brng\.\w+\(",
    ),
    Slip(
        N_(
            "A row number must be an int. rng.integers draws ints, while rng.uniform, rng.random and / "
            "give floats."
        ),
        r"^IndexError: (?:only integers|arrays used as indices)",
        r"\bdata\[",
    ),
    Slip(
        N_("This draws only from a 1-D array. Draw row numbers with rng, and take those rows of the data."),
        r"a must be 1-dimensional",
    ),
    Slip(
        N_(
            "The range of rng.integers is empty here. It takes a count, and already leaves out its upper end: "
            "rng.integers(stop) gives a number from 0 to stop - 1."
        ),
        r"high <= 0|low >= high|integers\(\) takes",
        r"\.integers\(",
    ),
    Slip(
        N_(
            "Without replacement, no more items can be drawn than there are. Check the order of the "
            "arguments, and whether rows may repeat."
        ),
        r"larger sample than population",
    ),
]

SLIPS = [*NOTATION, *SYMPY, *CALLBACKS, *GENERATOR]
