"""Recognising a customer's own details: the plain ones exactly, and for logs whatever looks like one."""

import re
import unicodedata

from paraphrase.language.normal_forms import simplified

_DIGIT = "[0-9〇零一幺二两三四五六七八九壹贰叁肆伍陆柒捌玖]"
_NUMBER = f"(?:{_DIGIT}|十)+"
_DETAIL = re.compile(
    r"\d(?:[ -]?\d){5,}"  # a phone number, an order id
    r"|[A-Za-z0-9_.+-]+@[A-Za-z0-9.-]+|://[!-~]+"
    r"|..[路街巷弄道村][\d一二三四五六七八九十百]+号|\d+(?:号楼|[栋幢室]|单元)"
)
_PERSONAL = re.compile(
    rf"""(?x)
    \d{{5}} | (?:{_DIGIT}[\W_]{{0,2}}){{7}} | \d[*x×]{{2}} | [*x×]{{2}}\d  # long numbers, masked or not
    | (?=[\d_-]*[a-z])(?=(?:[a-z_-]*\d){{3}})[a-z\d_-]{{7}}  # codes
    | (?:单|尾|卡|账|帐|编|证|工|学|手机|电话|微信|qq|验证|取件)[号码]+[是为:\s#]*[a-z\d]{{3}}
    | (?:订单|电话|手机|微信|qq|vx|wx)[是为:\s#]+[a-z\d]{{4}} | 订单\d{{3}}
    | \w@\w | https?:// | www\.
    | [路街巷弄道村里]{_NUMBER}[号组] | (?:{_NUMBER}|(?<![a-z])[a-z])(?:号[楼院]|[栋幢]|单元)
    | \d{{3}}[室房] | \d[a-z]?座\d
    | 省\w{{1,8}}[市县州] | (?<![超上城夜股楼])市\w{{1,6}}[区县镇路街] | [区县]\w{{1,8}}(?:[镇乡村路街]|大道|花园|大厦)
    | (?:地址[是为:]|[寄送发改]到|住在)(?![不否哪什啥空错对的])\w{{2,}}
      (?:[路街巷村镇苑]|小区|花园|大厦|公寓|大道|大学|学院|广场)
    | 我叫(?![你他她了的])\w{{2}} | (?:收[件货]人|姓名|联系人)[:是为](?![不否谁什啥])
    """
)


def personal_details(text: str) -> set[str]:
    """The long numbers and the mail, web and street addresses in a text."""
    return set(_DETAIL.findall(text))


def is_personal(line: str) -> bool:
    """Whether a line seems to hold a phone number, an order id, an account, a link, an address or a name.

    It errs towards yes, since a log has lines to spare.
    """
    return _PERSONAL.search(unicodedata.normalize("NFKC", simplified(line)).lower()) is not None
