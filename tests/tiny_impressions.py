"""A tiny gold set of impressions, with the habits of real ones: stock phrases, and details of other patients."""

from hilum.records import Analysis, Impression

PAIRS = [
    ("The heart is normal. The lungs are clear.", "No active disease."),
    ("Heart size is normal. No pleural effusion or pneumothorax.", "1. No acute cardiopulmonary process. ."),
    ("The heart is enlarged. The lungs are clear.", "Cardiomegaly without acute disease."),
    ("There is a small left pleural effusion. The heart is normal.", "Small left pleural effusion."),
    ("There is a large right pneumothorax. The heart is normal.", "Large right pneumothorax. Dr Quill was called."),
    ("There is a 5 mm nodule in the left lung. The heart is normal.", "5 mm left lung nodule. Recommend CT."),
]


def impression_gold(images=()):
    images = [*images, *[None] * len(PAIRS)]
    return [
        Analysis(str(number), f"FINDINGS: {findings}", impression=Impression(impression), image=image)
        for number, ((findings, impression), image) in enumerate(zip(PAIRS, images, strict=False))
    ]
