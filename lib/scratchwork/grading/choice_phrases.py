"""The plain wordings with which a reply commits to an option, in the main languages."""

import re
from typing import NamedTuple

# As in `Antwort: D`.
ANSWER_WORDS = (
    "answer|antwort|antwoord|respuesta|resposta|réponse|risposta|odpowiedź|cevap|jawaban|jibu|đáp án|ответ|відповідь"
    "|答案|答え|解答|正解|정답|답변|답|उत्तर|উত্তর|الإجابة|الجواب|คำตอบ|సమాధానం"
)
# "The answer is", in languages other than English. Looking ahead at the first letter only saves time.
ANSWER_IS = (
    r"\b(?=[adjlor])(?:(?:antwort|lösung) (?:ist|lautet)|antwoord is|respuesta(?: correcta| final)? es|odpowiedź to"
    r"|resposta(?: correta| certa| final)? é|réponse(?: correcte| finale)? est|doğru cevap|jibu ni"
    r"|risposta(?: corretta| giusta| esatta| finale)? è|jawaban(?:nya| yang (?:benar|tepat))? adalah)"
    r"|(?![ -~])(?:\bответ(?: ?[—–]| это)|đáp án(?: đúng)? là|(?:答え|正解|解答)は、?|정?답은|答案应?[是为為]"
    r"|सही उत्तर(?: है)?|उत्तर है|উত্তর (?:হলো?|হচ্ছে)|الإجابة(?: الصحيحة)? هي|คำตอบคือ|సమాధానం)"
)
LEADS = (
    r"\bI(?:['’](?:d|ll)| would| will| shall|['’]m| am)? (?:go(?:ing)? with|choose|pick|select|opt for)",
    r"\b(?:my|best|right|correct|final|most (?:likely|appropriate|suitable)) (?:choice|option|pick) is|\banswer is",
    ANSWER_IS,
    r"\bich wähle|\brichtig ist|\bopción correcta es|\belijo|\b(?:alternativa|opção) correta é|\bescolho",
    r"\bje choisis|\bscelgo|\b(?:правильный|верный) (?:ответ|вариант)(?: ?[—–-]| это)?|\bвыбираю|सही विकल्प(?: है)?",
    r"(?:故|所以|因此|答案|本题|我|(?<![^\s，。,.]))(?:应该?|应当)?[选選][择擇]?|正[确確]的?(?:答案|[选選][项項])?[是为為]",
    rf"(?<!\w)(?:{ANSWER_WORDS})(?: correcta| correta| corretta| finale?| الصحيحة)?[* ]{{0,3}}[:：]",
)
CALLED = r"(?i:(?:l[ae] |l['’]|a |die )?(?:option|opción|opção|opzione|choice|letter|letra|lettre|вариант|选项) ?|la )?"
# "A triangle" begins with an article, "A or B" is a hedge, and "B is wrong" picks nothing.
LETTERS = (
    r"[*$(（\[「]{0,3}(?P<letters>[A-J](?:(?:,? and |, ?|[、和与])?(?!I [a-z])[A-J](?![a-z])){0,5}+|(?<=\()[a-j](?=\)))"
    r"(?![A-Za-z0-9'’])(?![*$)]{1,3}(?:,|,? and) [*$(]{0,3}[A-H]\b)"
    r"(?!(?<=[AI]) (?!because|since|as\b)[a-z])(?!-\w)"
    r"(?![*$)）\]」]{0,3},? ?(?:(?:or|oder|ou|o|или|if|unless|only|is not|is wrong)\b"
    r"|[/或?？]|还是|では|[项項]?(?:不|错|的话)))"
)
PICK = re.compile(rf"(?i:{'|'.join(LEADS)})[\s:：*]{{0,6}}{CALLED}{LETTERS}")
ENDORSEMENT = re.compile(
    r"(?<![\w'’])\(?(?P<letters>[A-J])[)*]{0,3}(?: is (?:the )?(?:correct|right|best)(?: (?:answer|option|choice|one))?"
    r"(?=[.!*]|,? (?:because|since)|$)| ist (?:richtig|korrekt)\.| ?[项項]?正[确確](?=[。，]|$))",
    re.MULTILINE,
)
DOUBTING = re.compile(
    r"(?i)(?:\b(?:if|whether|suppose|maybe|perhaps|unless|not|nor|or|neither|wenn|falls|si|se|если)\b|n['’]t|如果|假如|若|不)"
    r"[^.,\n。，]*\Z"
)


class Claim(NamedTuple):
    start: int
    end: int
    text: str


def picked_option(reply: str) -> Claim | None:
    """The last option that the reply picks. Failing that, the only one that it calls correct."""
    picks, endorsed = (
        [
            Claim(*found.span(), ", ".join(re.findall("[A-J]", found["letters"].replace("and", "").upper())))
            for found in pattern.finditer(reply)
            if not DOUBTING.search(reply[max(0, found.start() - 60) : found.start()])
        ]
        for pattern in (PICK, ENDORSEMENT)
    )
    if picks:
        return picks[-1]
    return endorsed[-1] if len({pick.text for pick in endorsed}) == 1 else None
