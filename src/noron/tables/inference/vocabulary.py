"""What a heading says about its column. It is one piece of evidence, to be weighed with the cells."""

import re
from enum import Enum
from functools import cache, lru_cache
from unicodedata import normalize

from noron.tables.spelling import name_key, tidy


def _any_word(words: str) -> str:
    """Return a pattern for a heading that has one of these words. A phrase is joined by ``_``."""
    return rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})s?\b"


def _whole(words: str) -> str:
    return rf"^(?:{'|'.join(words.split()).replace('_', ' ')})$"


_MONEY = """price cost fee amount msrp income salary wage revenue sale budget balance profit gdp
    giá tiền phí lương thu_nhập doanh_thu doanh_số preis prix precio preço prezzo cena цена harga"""
_SOMEONE = """student pupil learner child patient person people individual participant respondent subj employee worker
    customer client member user account household family applicant player driver donor voter animal
    học_sinh sinh_viên học_viên hs sv bệnh_nhân nhân_viên khách_hàng người mssv mshs msv cccd cmnd ssn
    schüler(?:in)? matrikel kunde person(?:ne|a) élève étudiant alumno estudiante paciente cliente aluno uczeń
    ученик студент пациент 学生 学号"""
_ID_WORDS = r"(?:id|no|nr|num|number|nummer|code|key|name|ref|m[ãa](?: s[ốo])?|t[êe]n)"


class Topic(Enum):
    # The escape keeps its accent, since a bare "Ma" may be a mark in maths.
    CODE = (
        r"^(?:id|m\u00e3)\b|\b(?:id|uuid|key|code|zip|zipcode|postcode)$"
        r"|^mã ?(?:số|[hgsn]v|hs|kh|sp|học|sinh|lớp|môn|trường|tỉnh|ngành|khách|nhân|hàng)\b"
    )
    ROW_NUMBER = _whole(r"\# № n[º°] no nr s_?no? s[lr]_no serial(?:_no)? lp s?tt số_tt số_thứ_tự row 序号 番号")
    SERIAL = r"^(?:|unnamed 0|index|sbd|số báo danh|mssv|msv|mshs|cccd|cmnd|ssn)$|\b(?:no|nr|number)$"
    PHONE = r"\b(?:phone|telephone|mobile|tel|fax|sđt|điện thoại)(?: number| no)?$"
    ADDRESS = r"\b(?:address|street|địa chỉ)\b"
    DATE = r"\b(?:date|dob|birth|birthday|birthdate|born|ngày|datum|fecha)\b"
    BIRTH = _any_word("dob birth birthday birthdate born built sinh geburtsdatum geburtsjahr naissance nacimiento")
    PERIOD = _any_word(
        """year yr term semester trimester quarter qtr month week day period wave visit session season time timestamp
        năm kỳ kì hk quý tháng tuần jahr monat woche année annee mois semaine trimestre semestre año mes
        semana periodo ano mês anno rok год месяц семестр 年 学期"""
    )
    TERM = _whole("(?:school|academic|fiscal)_(?:year|term) học_k[ỳì] năm_học")
    LEVEL = r"^\d\d?[a-z]|" + _any_word("grade class form level year lớp khối năm klasse classe grado класс 年级")
    SOMEONE = rf"^(?:{_ID_WORDS} )?{_whole(_SOMEONE)[1:-1]}(?: ?{_ID_WORDS})?$|^(?:[psu]?id|nr)$"
    MONEY = _any_word(_MONEY)
    MEASURE = r"^[a-z]\d?$|" + _any_word(
        f"""time timestamp ts unix step epoch second minute hour day week month year term semester period wave visit
        round trial attempt age rank size count dose temperature length distance depth angle speed score population
        total value reading meter odometer frequency byte
        ngày tuần tháng năm kỳ kì lần tuổi hạng điểm dân_số {_MONEY}"""
    )
    PERSON = _whole(
        """(?:first|middle|last|full|given|family|sur|fore|nick|user|student|pupil|customer|patient|employee)_?names?
        [fl]name (?:student|pupil|customer|patient|employee)_(?:first|last|full)_?name
        họ họ_?(?:và_|&_)?(?:tên|đệm|lót|chữ)\\b.* (?:tên|chữ)_(?:đệm|lót) đệm
        tên_(?:học_sinh|hs|sinh_viên|sv|khách_hàng)
        (?:vor|nach|familien|zu)name (?:voor|achter)naam (?:för|efter|for|etter)(?:namn|navn) (?:etu|suku)nimi
        prénoms? nom_(?:de_famille|et_prénoms?|complet) (?:primer_|segundo_)?apellidos?(?:_[pm]aterno)? nombres
        nombre_(?:completo|y_apellidos?) sobrenome apelido primeiro_nome nome_completo cognome prenume cognoms?
        imię nazwisko imię_i_nazwisko příjmení priezvisko prezime priimek (?:vezeték|kereszt|család|utó)név pavardė
        (?:adı?_)?soyadı? nama_(?:depan|belakang|lengkap|siswa) фамилия отчество фио прізвище επώνυμο
        姓 姓名 姓氏 氏名 名字 苗字 성명 นามสกุล اللقب उपनाम"""
    )
    NAME = _whole(  # Of a person or of a thing.
        """name tên nom nombre nome naam namn navn nimi nume jméno meno ime név vardas adı isim nama имя ім'я όνομα
        名 名前 이름 ชื่อ الاسم नाम"""
    )
    CATEGORY = _any_word(
        """zip zipcode postcode postal store shop branch sku
        town city village district county state province region country place location origin destination site
        product item brand make model species genus breed variety colou?r type category class group team club school
        subject course major department faculty job occupation sport teacher tutor instructor doctor manager
        tỉnh thành_phố huyện quận xã phường quê nơi_sinh sản_phẩm hàng hãng loại loài lớp trường môn ngành khoa nghề
        dân_tộc giáo_viên gv gvcn stadt ort produkt marke modell schule ville produit marque modèle école espèce
        ciudad producto marca modelo escuela especie cidade produto escola città prodotto scuola miasto szkoła kota
        город товар школа 城市 产品 学校"""
    )


@lru_cache(maxsize=4096)
def says(heading: str, topic: Topic) -> bool:
    """Say whether a heading names a topic, however its words are joined, and with its accents or with none at all."""
    words = _words(heading)
    return _pattern(topic, with_accents=not words.isascii()).search(words) is not None


def without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text)).translate(str.maketrans("đłıø", "dlio"))


@lru_cache(maxsize=1024)
def _words(heading: str) -> str:
    return name_key(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.:/-]", " ", tidy(heading)))


@cache
def _pattern(topic: Topic, *, with_accents: bool) -> re.Pattern[str]:
    return re.compile(topic.value if with_accents else without_accents(topic.value))
