from hilum import Pipeline

WITH_SUBSECTION = """FINDINGS:
Liver: A periportal lymph node measures 9 mm.

Lymph nodes: A celiac node measures 12 mm.

IMPRESSION: Inguinal adenopathy."""
WITHOUT = "FINDINGS: A periportal lymph node measures 9 mm. Celiac adenopathy measures 12 mm."


def stations(text, *models):
    return [node.station for node in Pipeline("nodes", models).analyze(text).nodes]


def test_the_paper_reads_the_subsection_alone_and_the_default_reads_all():
    assert stations(WITH_SUBSECTION, "nodes-paper-sentences") == ["Celiac"]
    assert stations(WITH_SUBSECTION) == ["Periportal", "Celiac", "Inguinal"]


def test_without_a_subsection_the_paper_reads_findings_that_say_lymph_node():
    assert stations(WITHOUT, "nodes-paper-sentences") == ["Periportal"]


def test_the_baseline_takes_the_nearest_name_and_knows_no_relations():
    text = "A celiac lymph node measuring 9 mm, mesenteric lymph node measuring 12 mm."
    assert stations(text, "nodes-nearest-keyword") == ["Mesenteric", "Mesenteric"]
    assert stations("A node behind the IVC measures 9 mm.", "nodes-nearest-keyword") == ["Not a lymph node"]
