"""Slips that raise an error as the code runs, in any course. The first that fits is shown."""

from grader.checks import Slip
from grader.i18n import N_

_NUMBER = r"'(?:int|float|numpy\.(?:int|float)\d+)'"
_OPERANDS = r"unsupported operand type\(s\) for .*"
_FUNCTION = r"'(?:function|method|builtin_function_or_method|numpy\.ufunc|numpy\._ArrayFunctionDispatcher)'"

_NAMES = [
    Slip(N_("Python reads · as a part of a name. Write a product with *."), r"^NameError: name '\w*·"),
    Slip(
        N_("Add `import numpy as np` at the top of the file, and write np. before NumPy's functions."),
        r"^NameError: name '(?:np|numpy)'",
    ),
    Slip(
        N_("Add `import {name}` at the top of the file."),
        r"^NameError: name '(?P<name>math|random|itertools|functools|statistics|copy)'",
        r"\b(?P=name)\.",
    ),
    Slip(
        N_("Python writes True, False and None with a capital letter."),
        r"^NameError: name '(?:true|false|none|null)'",
    ),
    Slip(
        N_("The number of items is len(items)."),
        r"^NameError: name '(?P<name>length|size|numel|nrow)'",
        r"\b(?P=name)\(",
    ),
    Slip(
        N_("Python has no `end`. A block ends where its indentation does, and the last item is items[-1]."),
        r"^NameError: name 'end(?:for|if)?'",
    ),
    Slip(N_("NumPy keeps a value between two bounds with np.clip."), r"(?:has no attribute|name) 'clamp'"),
    Slip(
        N_("{name} is not built into Python. Write np.{name} for NumPy's."),
        r"^NameError: name '(?P<name>sqrt|exp|log|mean|array|zeros|ones|empty|clip|dot|arange|cumsum|tanh"
        r"|vstack|append|sign)'",
        r"(?<![\w.])(?P=name)\(",
    ),
    Slip(
        N_(
            "Nothing is named {name} here. Check its spelling and capitals against the def line and the "
            "lines above, or give it a value before this line."
        ),
        r"^NameError: name '(?P<name>\w+)'",
    ),
    Slip(
        N_(
            "{name} is read here before it has a value. Your function assigns to that name, so give it a "
            "first value above this line, or assign to another name."
        ),
        r"^UnboundLocalError: .*variable '(?P<name>\w+)'",
    ),
    Slip(
        N_("To give a result, write return in place of raise."),
        r"exceptions must derive from BaseException",
        r"^raise\b",
    ),
    Slip(
        N_(
            "A NumPy array cannot grow. Collect the values in a list, and turn that into an array at the end."
        ),
        r"'numpy.ndarray' object has no attribute '(?:append|extend)'",
    ),
    Slip(
        N_("Only a list has append. Start with a list, in square brackets, and append to that."),
        rf"(?:{_NUMBER}|'tuple') object has no attribute 'append'",
    ),
    Slip(
        N_("To add an entry to a dict, write table[key] = value."),
        r"'dict' object has no attribute '(?:append|add)'",
    ),
    Slip(
        N_("To add an item to a list, write items.append(item)."),
        r"'list' object has no attribute '(?:add|push)'",
    ),
    Slip(
        N_("The number of items is len(items)."),
        r"has no attribute '(?:len|length)'|'list' object has no attribute 'size'",
    ),
    Slip(
        N_(
            "A plain number or a list has no .{name}, but an array has. Make one first, with "
            "np.array(value, dtype=float)."
        ),
        r"'(?:int|float|list)' object has no attribute '(?P<name>copy|shape|ndim|size|astype|mean|sum"
        r"|clip|reshape|dot|T)'",
    ),
    Slip(N_("The length of a vector is np.linalg.norm(t)."), r"(?:has no attribute|name) 'norm'"),
    Slip(
        N_(
            "A value here is None. That is what append and print give, and any function that lacks a "
            "return. Write items.append(item) on a line of its own, with no = before it."
        ),
        r"'NoneType' object has no attribute 'append'",
    ),
    Slip(
        N_(
            "A value here is None. Test for that with `is None` before you use it, or see whether the "
            "function that gave it lacks a return."
        ),
        r"^(?:Type|Attribute)Error.*'NoneType'",
    ),
    Slip(
        N_(
            "There is no {name} there. Check its spelling and capitals, and that the thing before the dot "
            "is what you mean."
        ),
        r"^AttributeError.*has no attribute '(?P<name>\w+)'",
    ),
    Slip(
        N_("That module has no {name}. Check its spelling and capitals, or remove it from the import."),
        r"cannot import name '(?P<name>\w+)'",
    ),
]

_VALUES = [
    Slip(
        N_("In Python a power is written **, as in t**3. The sign ^ means something else."),
        r"for \^=?:|bitwise_xor|Boolean|^ZeroDivisionError",
        r"\^",
    ),
    Slip(
        N_("The shape of an array is not a function. Write t.shape or t.shape[0], with no round brackets."),
        r"'tuple' object is not callable",
        r"\.shape\(",
    ),
    Slip(
        N_("The size of an array is not a function. The number of rows is len(t)."),
        r"'int' object is not callable",
        r"\.size\(",
    ),
    Slip(
        N_(
            "Round brackets straight after a number call it as a function. For a product, write the *. If "
            "you meant a function, see whether a number was passed or assigned in its place."
        ),
        rf"{_NUMBER} object is not callable",
    ),
    Slip(
        N_(
            "Round brackets straight after an array or list call it as a function. Take an item with "
            "square brackets, and write a product with *."
        ),
        r"'(?:numpy.ndarray|list|dict)' object is not callable",
    ),
    Slip(
        N_("A function is called with round brackets, not square ones."),
        rf"{_FUNCTION} object is not subscriptable|type '\w+' is not subscriptable",
    ),
    Slip(
        N_("A function is used here as if it were a value. Call it, with its arguments in round brackets."),
        rf"{_OPERANDS}{_FUNCTION}|{_FUNCTION} object is not iterable",
    ),
    Slip(
        N_(
            "An iterator has no length and no numbered items. Go through it with a for loop, and count as you go."
        ),
        r"'(?:generator|\w*iterator|enumerate|zip|map)' (?:has no len|object is not subscriptable"
        r"|object has no attribute 'shape')",
    ),
    Slip(
        N_(
            "This value is a single number here, so it has no length and no items. np.shape(value) works "
            "for a number and for an array, and so does arithmetic on the whole value."
        ),
        rf"{_NUMBER} (?:has no len|object is not subscriptable|object does not support item)"
        rf"|len\(\) of unsized|index to scalar variable|array is 0-dimensional",
    ),
    Slip(
        N_("A for loop needs several items, and this is one number. To repeat n times, write range(n)."),
        r"'int' object is not iterable",
        r"\bfor\b.*\bin (?:len\(\w+\)|[\w +-]+)[:\]]",
    ),
    Slip(
        N_(
            "Several items are needed here, and this is one number. np.sum, np.abs and arithmetic take a "
            "number as well as an array, and append adds one item to a list."
        ),
        rf"{_NUMBER} object is not iterable|iteration over a 0-d",
    ),
    Slip(
        N_(
            "The names on the left do not match the number of values in each item. For an item and its "
            "number, loop over enumerate(items)."
        ),
        r"cannot unpack non-iterable|values to unpack",
        r"\bfor\b",
    ),
    Slip(
        N_(
            "Give as many names on the left of = as there are values on the right. The shape of a 1-D "
            "array has only one."
        ),
        r"cannot unpack non-iterable|values to unpack",
    ),
    Slip(
        N_(
            "The shape has no such entry: a number has the shape (), and a 1-D array (N,). Use the whole "
            "of np.shape(value), so that your code works for each."
        ),
        r"tuple index out of range",
        r"shape",
    ),
    Slip(
        N_("A list has no place there yet. Add to its end with append."),
        r"list assignment index out of range",
    ),
    Slip(
        N_("This index is out of range. Python counts from 0, so the last of N items has the index N - 1."),
        r"^IndexError.*(?:out of bounds|out of range)",
    ),
    Slip(
        N_(
            "The array has fewer axes than this line uses. The rows are axis 0, and t[j] is row j whether "
            "t has one axis or two."
        ),
        r"too many indices for array|^AxisError",
    ),
    Slip(
        N_("np.{name} takes one array, and an axis. To compare two values, use np.{name}imum."),
        r"cannot be interpreted as an integer|only integer scalar arrays",
        r"np\.(?P<name>min|max)\(.*,",
    ),
    Slip(
        N_("np.{name} takes one list of arrays. Put square brackets around them."),
        r"^TypeError.*(?:only integer scalar|positional argument|interpreted as an integer)",
        r"np\.(?P<name>concatenate|[vh]?stack)\(\s*[^\[(]",
    ),
    Slip(
        N_(
            "A shape, or a list of entries, is one argument and needs brackets of its own: np.zeros((3, "
            "4)), np.array([5, 6])."
        ),
        r"Cannot interpret .* as a data type|array\(\) takes from|Tuple must have size 2|Field elements must be",
    ),
    Slip(
        N_(
            "A shape is one flat tuple of integers. To put a length before another shape, write (length, *shape)."
        ),
        r"'tuple' object cannot be interpreted as an integer",
        r"np\.(?:zeros|empty|ones|full)\(",
    ),
    Slip(
        N_("range takes a whole number. For the number of items, write range(len(items))."),
        r"'(?:list|tuple)' object cannot be interpreted as an integer|only integer scalar arrays",
        r"\brange\(",
    ),
    Slip(
        N_("An index or a count must be an int. Note that / always gives a float, while // keeps an int."),
        r"float\d*' object cannot be interpreted as an integer|^IndexError: (?:only integers"
        r"|arrays used as indices)|indices must be integers or slices, not (?:numpy\.)?float"
        r"|expected a sequence of integers",
    ),
    Slip(
        N_(
            "An array has no single truth value, so if, min and max cannot take it. NumPy's functions "
            "work entry by entry: np.minimum, np.maximum, np.clip, np.where."
        ),
        r"truth value of an array",
    ),
    Slip(
        N_(
            "float() and the functions of math take one number, and this is an array. Leave it an array, "
            "and use NumPy's functions."
        ),
        r"arrays can be converted to Python scalars",
        r"\b(?:float|int|math\.\w+)\(",
    ),
    Slip(
        N_(
            "An array is put where one number fits, or the entries differ in shape. Give every entry the "
            "same shape, and make room for that shape."
        ),
        r"setting an array element with a sequence|arrays can be converted to Python scalars",
    ),
    Slip(
        N_(
            "These arrays' shapes do not fit together. Print np.shape of each part of this line, and "
            "compare them with the docstring."
        ),
        r"could not (?:be )?broadcast|non-broadcastable|all (?:the )?input array|cannot be concatenated"
        r"|cannot reshape|not aligned|matmul: ",
    ),
    Slip(
        N_("This array holds integers, and cannot take fractions in place. Make it with dtype=float."),
        r"Cannot cast ufunc.*float.*int",
    ),
    Slip(
        N_(
            "To add an item to a list, write items.append(item). For arithmetic on its entries, turn it "
            "into an array with np.array."
        ),
        r"can only concatenate list",
    ),
    Slip(
        N_(
            "Square brackets make a list, and a list does no arithmetic. Group with round brackets, or "
            "turn the list into an array with np.array."
        ),
        rf"{_OPERANDS}'list'",
    ),
    Slip(
        N_(
            "A comma makes a tuple, which does no arithmetic. Write decimals with a point, and take a "
            "tuple's items one at a time."
        ),
        rf"{_OPERANDS}'tuple'",
    ),
    Slip(N_("Braces make a set. Group with round brackets."), rf"{_OPERANDS}'set'", r"\{"),
    Slip(
        N_(
            "A factor here is a list, a tuple or a text. Group with round brackets, write decimals with a "
            "point, and turn a list into an array with np.array."
        ),
        r"can't multiply sequence by non-int",
    ),
    Slip(
        N_("Quotation marks make a text, which does no arithmetic. Write names and numbers without them."),
        rf"{_OPERANDS}'str'",
    ),
    Slip(
        N_(
            "append takes one item. To add a pair, give it brackets of its own: items.append((first, second))."
        ),
        r"append\(\) takes exactly one argument \([2-9]",
    ),
    Slip(
        N_(
            "This call leaves out {names}. Give every argument, in the order of the function's def line "
            "or documentation."
        ),
        r"missing \d+ required positional arguments?: (?P<names>.+)",
        r"^(?!$)",
    ),
    Slip(
        N_("The function has no parameter named {name}. Use the names in its def line or documentation."),
        r"unexpected keyword argument '(?P<name>\w+)'",
        r"^(?!$)",
    ),
    Slip(
        N_(
            "This call gives {name} the wrong number of arguments. Compare it with the function's def "
            "line or documentation."
        ),
        r"^TypeError: (?P<name>[\w.<>]+)\(\) takes .*argument",
        r"^(?!$)",
    ),
    Slip(
        N_("Keep the def line as the stub has it: the checks call your function with those parameters."),
        r"^TypeError: \w+\(\) (?:takes .*argument|missing \d+ required|got an unexpected keyword)",
        r"^$",
    ),
    Slip(
        N_("The dict has no entry {key} yet. Assign one before you read it or append to it."),
        r"^KeyError: (?P<key>.+)",
    ),
    Slip(
        N_(
            "A divisor is 0 here. If it is a counter, note that range and enumerate start at 0 unless you "
            "give them another start."
        ),
        r"^ZeroDivisionError",
    ),
    Slip(
        N_("NumPy cannot raise an integer to a negative integer. Make one of them a float."),
        r"Integers to negative integer powers",
    ),
]

# These come first, since the student's own words in the error could fit any other slip.
_OWN_TEST = N_(
    "A test of your own raised this. The docstring allows this call, so either the test is too strict, or "
    "what it tests went wrong earlier."
)
_OWN_TESTS = [
    Slip(_OWN_TEST, r"^AssertionError", r"\bassert\b"),
    Slip(_OWN_TEST, r"^(?!NotImplementedError)(?P<kind>\w+)", r"\braise (?P=kind)\b"),
]

SLIPS = [*_OWN_TESTS, *_NAMES, *_VALUES]
