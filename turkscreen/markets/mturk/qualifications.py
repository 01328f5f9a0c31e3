"""Who may take a HIT.

Each review has one private qualification. A newcomer lacks it, a worker who is shut out holds 0,
and an admitted worker holds a number of their own, by which a HIT can name or exclude them.
"""

from typing import Any

from turkscreen.markets.protocol import Offer

_APPROVAL_RATE = "000000000000000000L0"
_LOCALE = "00000000000000000071"
_VALUES_PER_REQUIREMENT = 15


def requirements(offer: Offer, qualification: str) -> list[dict[str, Any]]:
    def require(type_id: str, comparator: str, **values: Any) -> dict[str, Any]:
        # Hidden from those who may not take it, so that previews do not show gold around.
        guard = "DiscoverPreviewAndAccept"
        return {
            "QualificationTypeId": type_id,
            "Comparator": comparator,
            "ActionsGuarded": guard,
            **values,
        }

    if offer.page.entry_test:
        rules = [require(qualification, "DoesNotExist")]
    elif offer.only:
        rules = [require(qualification, "In", IntegerValues=list(offer.only))]
    else:
        rules = [require(qualification, "GreaterThan", IntegerValues=[0])]
        for start in range(0, len(offer.avoid), _VALUES_PER_REQUIREMENT):
            numbers = list(offer.avoid[start : start + _VALUES_PER_REQUIREMENT])
            rules.append(require(qualification, "NotIn", IntegerValues=numbers))
    if rate := offer.terms.min_approval_rate:
        rules.append(require(_APPROVAL_RATE, "GreaterThanOrEqualTo", IntegerValues=[rate]))
    if offer.terms.countries:
        locales = [{"Country": country} for country in offer.terms.countries]
        rules.append(require(_LOCALE, "In", LocaleValues=locales))
    return rules
