"""Slips that keep Python from reading a line, in any course. The first that fits is shown."""

from grader.checks import Slip
from grader.i18n import N_

SLIPS = [
    Slip(
        N_(
            "{character} was typed with a Chinese input method, or pasted from a document. Switch to "
            "English input, and type all the punctuation of this line again."
        ),
        r"invalid character '(?P<character>[\u3001-\u301f\uff01-\uff65‘’“”])'",
    ),
    Slip(
        N_(
            "This line holds an invisible character, such as a full-width space. Type the line again with "
            "English input, and its indentation too."
        ),
        r"invalid non-printable character",
    ),
    Slip(
        N_("Python does not read raised digits. Write a power with **, as in t**3."),
        r"invalid character '[⁰¹²³⁴-⁹⁻]'",
    ),
    Slip(
        N_(
            "Python does not read the sign {character}. Type operators from the keyboard (+ - * / ** <= "
            ">=), and write functions and constants by name."
        ),
        r"invalid character '(?P<character>.)'",
    ),
    Slip(
        N_("In Python a comment starts with #."),
        r"^SyntaxError",
        r"^(?:%|//|/\*|--)|\s//\s+[a-z]+ [a-z]+ |;\s*(?:%|//)",
    ),
    Slip(
        N_("Python declares no types. Remove the word {word}."),
        r"^SyntaxError",
        r"^(?P<word>int|double|float|long|var|let|const|auto) \w+",
    ),
    Slip(
        N_("Python marks a block with a colon and indentation, not with braces."),
        r"^SyntaxError",
        r"^(?:for|if|elif|else|while|def)\b.*\{$|^\}$",
    ),
    Slip(
        N_("Python does not read LaTeX. Write the formula with / * ** and round brackets."),
        r"^SyntaxError",
        r"\\[a-zA-Z]{2}|\$",
    ),
    Slip(
        N_(
            "Python does not read LaTeX's braces. Group with round brackets, write a power with **, and "
            "use plain names such as w_next."
        ),
        r"^SyntaxError",
        r"\w_\{",
    ),
    Slip(
        N_("Write a decimal with a point, as in 0.25, and a whole number with no 0 in front."),
        r"leading zeros in decimal",
    ),
    Slip(
        N_("A name cannot start with a digit, and a product needs its *: write 3*t, not 3t."),
        r"invalid (?:decimal|imaginary|hexadecimal) literal",
    ),
    Slip(
        N_("A {bracket} is opened and never closed. Count the brackets from here on."),
        r"'(?P<bracket>.)' was never closed",
    ),
    Slip(
        N_("This {bracket} closes nothing. Remove it, or add the bracket that it should close."),
        r"unmatched '(?P<bracket>.)'",
    ),
    Slip(
        N_(
            "A {opening} is closed by a {closing}. Brackets come in pairs of one kind: one is missing, "
            "extra or of the wrong kind."
        ),
        r"closing parenthesis '(?P<closing>.)' does not match opening parenthesis '(?P<opening>.)'",
    ),
    Slip(
        N_(
            "A quotation mark starts a text, and none ends this one. Close it with the same mark. A name "
            "cannot hold a prime (')."
        ),
        r"unterminated (?:triple-quoted )?string",
    ),
    Slip(
        N_("This file mixes tabs and spaces. Indent these lines again, with four spaces for each level."),
        r"inconsistent use of tabs",
    ),
    Slip(
        N_("The lines below a colon must be indented by four more spaces than the line with the colon."),
        r"expected an indented block",
    ),
    Slip(
        N_(
            "Line this up with the other lines of its block. Indent further only after a line that ends "
            "in a colon."
        ),
        r"unexpected indent|unindent does not match",
    ),
    Slip(N_("Indent this line, so that it is inside your function."), r"'(?:return|yield)' outside function"),
    Slip(N_("Python writes `else if` as elif."), r"^SyntaxError", r"^else\s*if\b"),
    Slip(
        N_("A line that starts with {keyword} must end in a colon."),
        r"^SyntaxError",
        r"^(?P<keyword>for|if|elif|else|while|def)\b[^:]*$(?<![,(\\])",
    ),
    Slip(
        N_(
            "A loop is written as `for item in items:`, or as `for j in range(start, stop):`, which stops "
            "before stop."
        ),
        r"^SyntaxError",
        r"^for\b(?!.*\bin\b)|^for \w+ in \w+\s*(?::|\.\.|to\b).*:$",
    ),
    Slip(
        N_("In a dict, a colon stands between each key and its value, and a comma between entries."),
        r"^SyntaxError: (?:invalid syntax$|cannot assign to literal|':' expected)",
        r'(?:^|[{,]\s*)""\s*(?:=>?|->|\[)',
    ),
    Slip(
        N_(
            "A name holds only letters, digits and _. Choose one such as w_best, or return the value with "
            "no name."
        ),
        r"^SyntaxError",
        r"^\w+[*'^~]+\s+=",
    ),
    Slip(N_("To compare, write == and not =."), r"Maybe you meant '==' or ':='"),
    Slip(
        N_("Return the value alone, with no name and no = before it."),
        r"^SyntaxError",
        r"^(?:return|yield)\b[^(=]*(?:\([^()=]*\))?\s*=(?!=)",
    ),
    Slip(
        N_(
            "Only a name or an item such as t[j] can stand on the left of =. Inside a list or a call, "
            "write the value alone."
        ),
        r"cannot assign to|cannot contain assignment|illegal expression for augmented",
    ),
    Slip(N_("Python has no ++. Write j += 1."), r"^SyntaxError", r"\w\+\+\s*$"),
    Slip(
        N_("Python has no ! for a factorial. Call a function named factorial."),
        r"^SyntaxError",
        r"[\w)]!(?!=)",
    ),
    Slip(
        N_(
            "Python has no bars for size. Write abs(t) for a number or a formula, and np.linalg.norm(t) "
            "for the length of a vector."
        ),
        r"^SyntaxError",
        r"(?:[=(/*,+-]|return)\s*\|.+\|",
    ),
    Slip(
        N_("Python writes &&, || and ! as the words and, or and not."),
        r"^SyntaxError",
        r"&&|\|\||(?:if|while) !",
    ),
    Slip(
        N_("Python has no .* or ./ or .^ operator. On arrays, * and / and ** already work entry by entry."),
        r"^SyntaxError",
        r"[a-zA-Z)\]]\s*\.[*/^]",
    ),
    Slip(
        N_("lambda is a word of Python's own, so it cannot be a name. Choose another."),
        r"^SyntaxError",
        r"^lambda\s*=",
    ),
    Slip(
        N_(
            "Two things stand side by side with nothing between them. Put * between factors, and a comma "
            "between items."
        ),
        r"Perhaps you forgot a comma",
    ),
    Slip(
        N_("Python does not know the word {word}. The keyword is return, in small letters."),
        r"^SyntaxError",
        r"^(?P<word>Return|RETURN|retrun|reutrn|retun|retur)\s",
    ),
    Slip(
        N_(
            "Two things stand side by side with nothing between them. Put * between factors, and a comma "
            "between items."
        ),
        r"^SyntaxError: invalid syntax$",
        r"(?:=|return|yield)\s.*(?:\)\s*|\b(?!(?:if|else|for|in|is|and|or|not|lambda"
        r"|from)\b)\w+\s+)(?!(?:if|else|for|in|is|and|or|not)\b)\w",
    ),
    Slip(
        N_("A colon makes a range only inside square brackets. Elsewhere, put a comma between the two ends."),
        r"^SyntaxError: invalid syntax",
        r"^(?!def |.*lambda).*\([^\[\]{}():]*\w\s*:\s*\w",
    ),
    Slip(
        N_(
            "Two operators stand together, or one lacks a value beside it. Write a power as ** with no "
            "space, and <= or >= in that order."
        ),
        r"^SyntaxError: invalid syntax$",
        r"\*\s+\*|=[<>]|[-+*/]\s*[),\]]|[-+/]\s*\*|\*\*\*|\^\^",
    ),
    Slip(
        N_(
            "This line ends in an operator. To go on in the next line, put round brackets around the "
            "whole formula."
        ),
        r"^SyntaxError: invalid syntax$",
        r"[-+*/]$",
    ),
]
