"""Each case is one sentence, with every expected record marked as {text|station} or {text|station|assertion}."""

import re

import pytest

from hilum import analyze

MARK = re.compile(r"\{([^|}]+)\|([^|}]+)(?:\|(\w+))?\}")
B1 = "Bookmark1[[(2.8 cm x 1.3 cm) (series 6, image 24)]]"
B2 = "Bookmark2[[(1.9 cm x 1.1 cm) (series 6, image 31)]]"

NAMES = """
Periportal node {B1|Periportal} and left paraaortic node {B2|Para-aortic}.
Mesenteric/peripancreatic lymph node measuring {B1|Peripancreatic}.
Periportal/peripancreatic node {B1|Periportal/peripancreatic}.
Retroperitoneal aortocaval node measuring {B1|Interaortocaval}.
Stable {(1.5 cm x 1.0 cm) (series 2, image 4)|Gastrohepatic ligament} left gastric node.
A {9 mm|Portocaval} porta-caval node and a {12 mm|Pericecal} ileocolic node.
Coeliac axis node, {11 mm|Celiac}.
Mesentric node {B1|Mesenteric} and para-aotric node {B2|Para-aortic}.
A node is found retrocrurally, {9 mm|Retrocrural}.
Station 4R node {13 mm|Mediastinal}, station 7 node {18 mm|Subcarinal}, level IIA node {9 mm|Non-abdominal}.
Para-aortic node beside the arch, {8 mm|Mediastinal}.
Biliary dilation with a {9 mm|Periportal} hilar node.
Inguinal node with a fatty hilum, {9 mm|Inguinal}.
Decrease in hepatic, pulmonary and nodal metastases.
Morphologically normal {inguinal nodes|Inguinal|absent}.
"""
RELATIONS = """
A node posterior to the IVC measures {12 mm|Retrocaval}.
Anterior to the aorta at the IMA origin is a {9 mm|Preaortic} node.
A node along the anterior wall of the cava measures {9 mm|Precaval}.
A node between the aorta and the IVC measures {12 mm|Interaortocaval}.
A node behind the portal vein and in front of the IVC is {12 mm|Portocaval}.
A node lateral to the aorta and medial to the left kidney measures {13 mm|Para-aortic}.
A retroperitoneal node measures {12 mm|Precaval} and lies in front of the IVC.
A periportal node, anterior to the IVC, measures {9 mm|Periportal}.
A para-aortic node at the level of the SMA measures {9 mm|Para-aortic}.
Adenopathy at the {level of the celiac trunk|Celiac}.
A node 2 cm above the right hemidiaphragm measures {7 mm|Cardiophrenic}.
A node abutting the pancreatic head mass measures {12 mm|Peripancreatic}.
Retroperitoneal adenopathy displaces the IVC and measures {6 cm|Retroperitoneal}.
"""
SEVERAL_SIZES = """
Periportal and portacaval nodes measure {12 mm|Periportal} and {15 mm|Portocaval}, respectively.
Celiac, retrocaval and inguinal nodes measure {1.2|Celiac}, {0.9|Retrocaval} and {1.5 cm|Inguinal}, respectively.
Nodes of {12|Periportal} and {15 mm|Mesenteric} lie in the porta hepatis and the mesentery, respectively.
The cyst and the aortocaval node measure {2 cm|Not a lymph node} and {1 cm|Interaortocaval} respectively.
{B1|Celiac} celiac and {B2|Retrocrural} retrocrural nodes.
{B1|Periportal}, periportal; {B2|Mesenteric}, mesenteric.
No change in the periportal node, {B1|Periportal}.
Mesenteric nodes measure {B1|Mesenteric} and {B2|Mesenteric}.
Nodes in both axillae, up to {2 cm|Non-abdominal}, and in the mesentery, up to {1 cm|Mesenteric}.
Celiac and inguinal nodes, the former {2 cm|Celiac} and the latter {1 cm|Inguinal}.
Celiac node, {15 mm|Celiac} (previously 11 mm), and groin node, {9 mm|Inguinal} (was 12 mm).
"""
NOT_NODES = """
A splenic artery node {B1|Splenic} lies beside the pancreatic mass {B2|Not a lymph node}.
The spleen measures {15 cm|Not a lymph node} and hilar nodes reach {12 mm|Non-abdominal}.
A {2 cm|Mesenteric|possible} mesenteric mass likely represents matted nodes.
A {1 cm|Not a lymph node} nodule at the splenic hilum is a splenule rather than a lymph node.
The reported para-aortic node measuring {11 mm|Not a lymph node} is a dilated gonadal vein.
A {3 cm|Not a lymph node} seroma follows axillary node dissection.
The pancreatic mass abuts a node measuring {B1|Peripancreatic}.
After resection of the tumor the celiac node is {B1|Celiac}.
Liver lesion {B1|Not a lymph node}.
Schmorl's node at L2 measuring 6 mm.
The sinoatrial node artery measures 1 mm.
Sentinel node biopsy clips in the left axilla.
The sentinel node in the left axilla measures {8 mm|Non-abdominal}.
Status post pelvic lymph node dissection.
Hepatic adenoma measuring 3 cm.
Calcification of the LAD.
"""
MENTIONS = """
No {mesenteric|Mesenteric|absent} or {iliac adenopathy|Pelvic|absent}.
No nodes larger than 1 cm in the {mediastinum|Mediastinal|absent} or {axillae|Non-abdominal|absent}.
No {mediastinal LAD|Mediastinal|absent}.
Possible left {hilar adenopathy|Non-abdominal|possible}.
{Mediastinal lymph nodes|Mediastinal|absent} are not enlarged.
Small {mediastinal nodes|Mediastinal} are not enlarged by size criteria.
{Pelvic nodes|Pelvic|absent} are unremarkable.
No metastasis in the {pelvic|Pelvic|absent} and {para-aortic nodes|Para-aortic|absent}.
No change in the {retroperitoneal adenopathy|Retroperitoneal}.
No significant change in the {mesenteric adenopathy|Mesenteric}.
History of lymphoma without {inguinal adenopathy|Inguinal|absent}.
Pelvic adenopathy cannot be assessed.
Enlarged nodes in the {mediastinum|Mediastinal} but not in the {hila|Non-abdominal|absent}.
Nodes {along the aorta|Para-aortic} and the {IVC|Paracaval}.
{Common|Common iliac} and {external iliac adenopathy|External iliac}.
{Pre|Precaval}- and {paracaval nodes|Paracaval}.
Retroperitoneal adenopathy, mostly {aortocaval|Interaortocaval}.
Left {para-aortic nodes|Para-aortic} below the renal vein.
Mesenteric edema and {retroperitoneal adenopathy|Retroperitoneal}.
A mass in the mediastinum and {hilar adenopathy|Non-abdominal}.
Nodes in the {mesentery|Mesenteric} and fluid in the pelvis.
No {mediastinal|Mediastinal|absent} mass or adenopathy.
No lymphadenopathy.
No enlarged {mediastinal|Mediastinal|absent}, {hilar|Non-abdominal|absent} or {axillary nodes|Non-abdominal|absent}.
Enlarged nodes in {stations 4R|Mediastinal} and {7|Subcarinal}.
Nodes at stations 4R and 7 measure {14|Mediastinal} and {18 mm|Subcarinal}.
Neck: enlarged left {cervical nodes|Non-abdominal}.
Uptake in the left lung and the lymph nodes.
Recommend PET to evaluate for mediastinal adenopathy.
"""
WORDING = """
Portocaval node {2.5 x 1.1 cm|Portocaval} (image 41, series 5) was 2.4 x 1.1 cm on 3/12/2021.
Left para-aortic node 1.8 cm -> {1.2 cm|Para-aortic}.
Periportal node measures {1.4 cm|Periportal} (4/22) and was 1.9 cm in January.
Aortocaval node measured 15 mm on 5/4/2020 and {9 mm|Interaortocaval} on this exam.
Celiac node measures {1.5 cm|Celiac}, previously 1.2 cm, and before that 0.8 cm.
{Retroperitoneal adenopathy|Retroperitoneal} shows clear improvement.
Normal spleen and enlarged {periportal nodes|Periportal}.
Left para-aortic node is {16 mm|Para-aortic}, a 5 mm increase.
The 2.1 cm node seen in the porta hepatis on the prior CT has shrunk to {1.0 cm|Periportal}.
Previously seen 14 mm retrocaval node measures {8 mm|Retrocaval}.
Gastrohepatic node, 9 mm in March, is now {15 mm|Gastrohepatic ligament}.
Retrocrural node measures {9 mm|Retrocrural}, 6 mm on CT of 2/3/2021.
Left external iliac node {8 mm|External iliac}, 17 mm before chemoradiation.
Aortocaval node is 3 mm larger, at {14 mm|Interaortocaval}.
Mesenteric node 12 mm --> {8 mm|Mesenteric}.
The mesenteric node which measured 2.4 x 1.6 cm on the previous CT measures {1.7 x 1.0 cm|Mesenteric} today.
The celiac node measuring 1.1 cm on the prior exam measures {1.6 cm|Celiac} today.
A lymph node anterior to the aorta, just below the SMA origin, measures {11 mm|Preaortic}.
A {1.1 cm|Portocaval} node lies anterior to the IVC and posterior to the main portal vein.
A node behind the IVC, just above the right renal artery, measures {12 mm|Retrocaval}.
A lymph node left of the aorta and just below the left renal vein measures {15 mm|Para-aortic}.
Lymph node anterior to the aorta and inferior to the pancreas {(1.5 cm x 1.1 cm) (series 4, image 66)|Preaortic}.
Lymph node posterior to the left external iliac vein and lateral to the bladder measures {11 mm|External iliac}.
A {2.5 cm|Mesenteric} mesenteric lymph node encases branches of the superior mesenteric artery.
Mesenteric adenopathy measuring {5.4 x 3.3 cm|Mesenteric} surrounds the SMA and SMV.
Spleen {14 cm|Not a lymph node}, portacaval node {15 mm|Portocaval}, CBD {5 mm|Not a lymph node}.
Mildly enlarged spleen ({14 cm|Not a lymph node}) and portacaval node ({1.3 cm|Portocaval}).
A {4.5 cm|Not a lymph node} AAA and a {9 mm|Para-aortic} left para-aortic node.
Right adnexal dermoid {4 cm|Not a lymph node} and right external iliac node {7 mm|External iliac}.
Metastatic deposit in a left obturator node, {14 x 11 mm|Pelvic}.
Tumor involvement of a celiac lymph node, {14 mm|Celiac}.
Tumor recurrence in an aortocaval node measures {1.7 cm|Interaortocaval}.
Lesion 3 (aortocaval node) measures {16 mm|Interaortocaval}.
Probably metastatic {1.4 cm|External iliac} left external iliac node.
Possibly metastatic right obturator node measures {9 mm|Pelvic}.
Probable metastatic celiac node measuring {14 mm|Celiac}.
The {celiac|Celiac|absent} and {gastrohepatic|Gastrohepatic ligament|absent} regions show no adenopathy.
{Mesenteric|Mesenteric|absent} and {retroperitoneal|Retroperitoneal|absent} regions demonstrate no enlarged nodes.
Small left inguinal hernia, no lymphadenopathy.
Pelvic phleboliths are noted and there is no adenopathy.
Station 8a node is enlarged at {15 mm|Hepatic artery}.
Station 8p lymph node measures {12 mm|Hepatic artery}.
Station 13 node behind the pancreatic head measures {11 mm|Peripancreatic}.
Port a caval lymph node measures {1.4 cm|Portocaval}.
"""
CONTEXT = """
Enlarged {mesenteric nodes|Mesenteric}. The largest measures {2.1 x 1.4 cm|Mesenteric}.
No {mesenteric adenopathy|Mesenteric|absent}. The spleen measures 14 cm.
FINDINGS: Lymph nodes: Left para-aortic {15 mm|Para-aortic}. Aortocaval {9 mm|Interaortocaval}.
FINDINGS: Lymph nodes: {Mesenteric|Mesenteric|absent}: none. {Pelvic|Pelvic|absent}: None.
FINDINGS: Mediastinum: No mass. No enlarged {lymph nodes|Mediastinal|absent}.
INDICATION: Inguinal adenopathy, 2 cm. FINDINGS: The liver is normal.
"""


def cases(*groups):
    return [line for group in groups for line in group.strip().splitlines()]


@pytest.mark.parametrize("case", cases(NAMES, RELATIONS, SEVERAL_SIZES, NOT_NODES, MENTIONS, WORDING, CONTEXT))
def test_marked_sentence(case):
    marked = case.replace("B1", B1).replace("B2", B2)
    text = MARK.sub(r"\1", marked)
    expected = [(span, station, assertion or "present") for span, station, assertion in MARK.findall(marked)]
    assert [(text[n.start : n.end], n.station, n.assertion) for n in analyze(text, "nodes").nodes] == expected
