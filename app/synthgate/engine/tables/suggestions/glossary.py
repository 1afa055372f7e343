"""Column names in German, French, Spanish, Portuguese, Italian, Dutch and Polish, in English.

The rules for roles are written once, in English. Words stand here without their accents.
"""

from functools import lru_cache

from synthgate.engine.tables.names import words

MEANINGS = {
    # Keys, and whose they are
    "number": "nummer numero numer nro",
    "id": "kennung identifiant identificador identificativo identificacion identyfikator "
    "identificacao pseudonym pseudonyme",
    "code": "kode codigo codice kod cod",
    "patient": "patienten patientin patiente paciente paziente pacjent pacjenta utente assistito",
    "person": "personen personne persona pessoa persoon persoons osoba osoby individu individuo",
    "participant": "teilnehmer proband probanden participante partecipante deelnemer uczestnika "
    "sujet sujeto soggetto respondenta",
    "customer": "kunde kunden cliente klant klanten klient klienta usuario",
    "member": "versicherten versicherte versicherter mitglied mitglieds assure adherent afiliado "
    "asegurado beneficiario verzekerde verzekerden",
    "employee": "mitarbeiter salarie empleado funcionario dipendente medewerker werknemer "
    "personeels pracownika",
    "student": "schuler matrikel eleve etudiant alumno estudiante aluno studente leerling ucznia",
    "mother": "mutter ?mere madre mae moeder matki",
    "father": "vater pere padre pai vader ojca",
    "doctor": "arzt medecin medico ?arts huisarts lekarz lekarza",
    "record": "akte akten ?fall dossier expediente historia registro processo cartella sejour "
    "episodio ricovero kartoteki karty",
    "account": "konto compte cuenta conta conto rekening konta vertrags contrat contrato polis",
    "tax": "steuer",
    "mrn": "ipp nhc prontuario",
    "national id": "kvnr svnr ahv sozialversicherungs rentenversicherungs ausweis "
    "personalausweis reisepass ?nir secu nss niss passeport dni ?nie nif nuss curp ?rut cedula "
    "pasaporte passaporte passaporto paspoort paszportu ?cns ?cf fiscale burgerservice "
    "rijksregister ?nip dowodu matricule matricula matricola",
    # Names and contact details
    "name": "namen nom nombre nome naam nazwa",
    "firstname": "vorname vornamen rufname prenom prenoms voornaam voornamen roepnaam imie imiona",
    "surname": "nachname familienname zuname patronyme apellido apellidos sobrenome apelido "
    "cognome nominativo achternaam familienaam meisjesnaam nazwisko",
    "initials": "initialen initiales iniciales iniciais iniziali voorletters inicjaly",
    "family": "familien famille familia famiglia rodowe usuel",
    "full": "complet completo vollstandiger volledige",
    "address": "adresse anschrift strasse ?rue direccion domicilio calle endereco morada "
    "logradouro rua indirizzo ?via adres straat straatnaam ulica",
    "email": "courriel correo",
    "phone": "telefon telefono telefone telefoon telefonu handy mobil rufnummer ?portable movil "
    "celular telemovel cellulare mobiel komorka",
    "notes": "bemerkung bemerkungen notiz notizen freitext kommentar commentaire commentaires "
    "remarques observaciones comentarios observacoes annotazioni opmerking opmerkingen uwagi",
    # What others may know
    "age": "alter lebensalter alters edad idade ?eta leeftijd leeftijds wiek",
    "sex": "geschlecht sexe sexo sesso genero genere geslacht plec anrede civilite",
    "birth": "geburt geburts geboren geb geburtstag jahrgang naissance naiss ddn nacimiento nac "
    "nascimento nasc nascita geboorte urodzenia",
    "postcode": "plz postleitzahl ?cp cep ?cap postale pocztowy ?npa",
    "city": "ort wohnort stadt gemeinde ville commune ciudad municipio localidad barrio cidade "
    "concelho freguesia localidade bairro citta comune localita plaats woonplaats gemeente wijk "
    "miasto miejscowosc gmina lieu lugar luogo miejsce",
    "region": "bundesland landkreis kreis bezirk kanton departement provincia comunidad distrito "
    "regiao ?uf regione provincie regio wojewodztwo powiat",
    "country": "?land ?pays pais paese kraj",
    "nationality": "staatsangehorigkeit staatsangehoerigkeit nationalitat nationalitaet herkunft "
    "nationalite nacionalidad nacionalidade nazionalita cittadinanza nationaliteit herkomst "
    "narodowosc obywatelstwo etnia raca raza",
    "marital": "familienstand zivilstand matrimoniale matrimonial familiale ?civil civile "
    "burgerlijke cywilny",
    "education": "bildung bildungs schulabschluss ausbildung diplome etudes educacion estudios "
    "escolaridad escolaridade habilitacoes istruzione opleiding opleidings wyksztalcenie",
    "occupation": "beruf arbeitgeber metier emploi csp ocupacion profesion profissao ocupacao "
    "professione occupazione beroep werkgever zawod",
    "children": "kinder enfants hijos filhos figli kinderen dzieci",
    # What is sensitive
    "diagnosis": "diagnose diagnosen diagnostic diagnostico diagnosi diagnoza rozpoznanie ?cim "
    "?cie ?cid",
    "disease": "krankheit erkrankung behinderung maladie pathologie handicap enfermedad doenca "
    "discapacidad malattia patologia ziekte aandoening choroba krebs cancro kanker nowotwor "
    "diabete cukrzyca vih",
    "result": "befund ergebnis resultat resultado esito risultato uitslag wynik",
    "death": "?tod todes sterbe verstorben deces decede fallecimiento fallecido defuncion obito "
    "decesso overlijden overlijdens overleden zgon zgonu",
    "treatment": "therapie behandlung medikament medikation traitement medicament tratamiento "
    "medicamento tratamento terapia farmaco behandeling medicatie leczenie lek",
    "smoker": "raucher rauchen fumeur tabac tabagisme fumador fumante tabaco fumatore fumo roker "
    "roken palenie",
    "alcohol": "alkohol alcool alcol",
    "income": "einkommen gehalt lohn vermogen revenu revenus salaire ingresos salario sueldo renta "
    "renda rendimento reddito stipendio inkomen salaris dochod wynagrodzenie zarobki",
    "debt": "schulden schuld dette dettes deuda divida debito zadluzenie saldo solde kontostand",
    "religion": "konfession religiao religione religie geloof religia wyznanie",
    # What says that a column is a measure, a kind or a time
    "count": "anzahl aantal liczba ilosc cantidad quantidade nb",
    "amount": "betrag summe kosten preis montant importe valor importo bedrag kwota",
    "type": "?art typ tipo soort rodzaj",
    "group": "gruppe klasse groupe tranche classe grupo faixa etaria gruppo fascia groep grupa",
    "weight": "gewicht poids peso waga masa",
    "date": "datum fecha ?data",
    "year": "jahr jahre jahren annee ?ans ano anos anno anni jaar rok",
    "admission": "aufnahme ingreso admissao opname przyjecia",
    "": "de del della di da do du des la le der im bei beim van bij w",
}
GLOSSARY = {w.lstrip("?"): meaning for meaning, text in MEANINGS.items() for w in text.split()}
# Marked above with "?": also English words or abbreviations, and foreign only in foreign company.
DOUBTFUL = {w[1:] for text in MEANINGS.values() for w in text.split() if w[0] == "?"}
# What a compound such as `Patientennr` or `Fallid` may hold, unchanged.
SHARED = frozenset({"id", "nr", "name", "code", "patient", "client", "status", "pat", "personal"})
SHORTEST_PART, SHORTEST_HEAD, LONGEST_WORD = 3, 5, 40


@lru_cache(64)
def english(name: str, many_values: bool = False) -> tuple[str, ...]:
    """The words of a name, without numbers, in English where they are known.

    With many values, `cp` is a postcode even on its own; with four, it is a kind of chest pain.
    """
    parts = [part for word in words(name) if not word.isdigit() for part in _split(word)]
    sure = any(GLOSSARY.get(part) and part not in DOUBTFUL for part in parts)
    if not (sure or (many_values and all(part in GLOSSARY or part in SHARED for part in parts))):
        return tuple(parts)
    return tuple(word for part in parts for word in GLOSSARY.get(part, part).split())


@lru_cache(256)
def _split(word: str) -> list[str]:
    """A German or Dutch compound as its known parts. Its last part says what it is."""
    if word in GLOSSARY or len(word) > LONGEST_WORD:
        return [word]
    for at in range(SHORTEST_PART, len(word) - 1):
        start, head = word[:at], word[at:]
        if head in SHARED or (len(head) >= SHORTEST_PART and GLOSSARY.get(head)):
            before = _split(start)
            known = GLOSSARY.get(before[-1]) or before[-1] in SHARED
            if known or (len(head) >= SHORTEST_HEAD and head not in SHARED | DOUBTFUL):
                return [*before, head]
    return [word]
