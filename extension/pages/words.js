// What the Allow window and the popup say to the person, in English and German. `tsc` keeps the two complete.

const en = {
  language: "en",
  botCheck:
    "Wield: this site wants to see that a person is here. Click or scroll once on this page. " +
    "If it shows a check, complete it.",

  /** @type {(count: number, site: string) => string} */
  question: (count, site) =>
    `Allow ${count === 1 ? "this change" : `${count} changes`} on ${site}?`,
  allow: "Allow",
  deny: "Deny",
  /** @param {number} count */
  behind: (count) => `${count} more waiting`,
  refuseAll: "Refuse all",
  task: "Task",
  askedBy: "Asked by",
  selfNamed: "as the app names itself",
  recipe: "Recipe",
  /** @param {number} number */
  version: (number) => `version ${number}`,
  signedBy: "Signed by",
  /** @param {string} key */
  key: (key) => `key ${key}`,
  signers: {
    local: "Wield on this computer",
    /** @param {string} source */
    public: (source) => `The public registry “${source}”`,
    /** @type {(name: string, source: string) => string} */
    organisation: (name, source) => `Your organisation “${name}”, in the registry “${source}”`,
    dev: "Nobody. It is a draft or an unsigned file on this computer.",
  },
  profile: "Profile",
  /** @type {(number: number, count: number) => string} */
  change: (number, count) => (count === 1 ? "The change" : `Change ${number} of ${count}`),
  /** @type {(when: string, status: number | null) => string} */
  repeat: (when, status) =>
    `This is a repeat. The same change was sent ${when}, and ` +
    (status === null
      ? "no answer came. It may have taken effect, so check the site first."
      : `the site answered with status ${status}.`),
  /** @param {number} count */
  repeats: (count) => `${count} of these changes ${count === 1 ? "is a repeat" : "are repeats"}.`,
  places: { path: "in the address", query: "in the address", header: "header", body: "" },
  path: "Path",
  wholeBody: "Content",
  empty: "(empty)",
  noValues: "It sends nothing but this address.",
  /** @type {(characters: string, lines: number) => string} */
  long: (characters, lines) =>
    `${characters} characters${lines > 1 ? ` in ${lines} lines` : ""}. Scroll to read them all.`,
  hiddenCharacters: "It holds invisible or direction-changing characters, shown by their codes.",
  /** @param {string} code */
  character: (code) => `invisible character ${code}`,
  token: "The site's own token, which the agent never sees.",
  placeholder: "Filled in later, from an earlier answer:",
  alsoUses: "It also uses",
  raw: "Raw request",
  /** @param {number} count */
  reads: (count) => `It also reads (${count})`,
  afterwards: "after you allow",
  moreBelow: "There is more below ↓",
  /** @param {string} time */
  countdown: (time) => `Nothing is changed unless you allow it. It is denied by itself in ${time}.`,
  lastCall: "In 30 seconds this is denied by itself. Press Shift to keep reading.",

  connected: "Connected",
  notConnected: "Not connected",
  connectAdvice: "The Wield program does not answer. Run “wield doctor” in a terminal.",
  pauseAll: "Pause all",
  paused: "Paused",
  /** @param {number} count */
  waiting: (count) => (count === 1 ? "A change waits for you" : `${count} runs wait for you`),
  show: "Show",
  teachTitle: "Show Wield a task once",
  teach: "Teach",
  notTeachable: "Open a site that Wield may use.",
  teachingNow: "The teaching window is open.",
  showLesson: "Go to it",
  bindTitle: "Your own Gitea, Jira or wiki",
  bindAbout: "Tell Wield its address.",
  bind: "Add",
  sources: "Registries",
  publicOnly: "Public recipes",
  /** @param {string} name */
  member: (name) => `Public recipes, and those of your organisation “${name}”`,
  forbids: {
    nothing: "Its policy forbids nothing.",
    title: "Its policy forbids:",
    writes: "Any change on a site",
    unsigned: "Unsigned recipes and drafts",
    /** @param {string} sites */
    sites: (sites) => `These sites: ${sites}`,
  },
  policyRefused: "Its policy is missing or refused, so no recipe runs. Run “wield doctor”.",
  keysRefused: "Its keys are missing or refused, so its recipes do not run. Run “wield doctor”.",
  /** @param {string} name */
  forbiddenBy: (name) => `Your organisation “${name}” forbids this site.`,
  sites: "Sites",
  noSites: "None yet. A site shows here once it is open, bound or used.",
  /** @param {string} site */
  useSite: (site) => `Let Wield use ${site}`,
  off: "Switched off",
  unused: "No budget used",
  /** @type {(left: number, all: number, isStrict: boolean) => string} */
  budget: (left, all, isStrict) =>
    `${left} of ${all} requests left this ${isStrict ? "hour" : "minute"}`,
  /** @param {string} time */
  pausedUntil: (time) => `The site asked for a pause until ${time}`,
  runs: "Recent runs",
  noRuns: "None since the browser started.",
  noRequests: "No request was sent.",
  running: "Running",
  done: "Done",
  /** @type {Record<string, string | undefined>} */
  endings: {
    cancelled: "Cancelled",
    login_required: "Needs a login",
    rate_limited: "Too many requests",
    site_challenge: "Bot check",
    site_disabled: "Switched off",
    write_denied: "Denied",
    write_unconfirmed: "Sent, outcome unknown",
  },
  failed: "Failed",
};

/** @type {typeof en} */
const de = {
  language: "de",
  botCheck:
    "Wield: Diese Website möchte sehen, dass ein Mensch da ist. Klicken oder scrollen Sie einmal " +
    "auf dieser Seite. Falls sie eine Prüfung zeigt, schließen Sie diese ab.",

  question: (count, site) =>
    `${count === 1 ? "Diese Änderung" : `${count} Änderungen`} bei ${site} erlauben?`,
  allow: "Erlauben",
  deny: "Ablehnen",
  behind: (count) => (count === 1 ? "1 weitere wartet" : `${count} weitere warten`),
  refuseAll: "Alle abweisen",
  task: "Aufgabe",
  askedBy: "Angefragt von",
  selfNamed: "so nennt sich die App",
  recipe: "Rezept",
  version: (number) => `Version ${number}`,
  signedBy: "Signiert von",
  key: (key) => `Schlüssel ${key}`,
  signers: {
    local: "Wield auf diesem Computer",
    public: (source) => `Der öffentlichen Registry „${source}“`,
    organisation: (name, source) => `Ihrer Organisation „${name}“, in der Registry „${source}“`,
    dev: "Niemandem. Es ist ein Entwurf oder eine unsignierte Datei auf diesem Computer.",
  },
  profile: "Profil",
  change: (number, count) => (count === 1 ? "Die Änderung" : `Änderung ${number} von ${count}`),
  repeat: (when, status) =>
    `Das ist eine Wiederholung. Dieselbe Änderung wurde ${when} gesendet, und ` +
    (status === null
      ? "es kam keine Antwort. Möglicherweise wurde sie ausgeführt. Prüfen Sie das zuerst auf der Website."
      : `die Website antwortete mit Status ${status}.`),
  repeats: (count) =>
    `${count} dieser Änderungen ${count === 1 ? "ist eine Wiederholung" : "sind Wiederholungen"}.`,
  places: { path: "in der Adresse", query: "in der Adresse", header: "Header", body: "" },
  path: "Pfad",
  wholeBody: "Inhalt",
  empty: "(leer)",
  noValues: "Außer dieser Adresse wird nichts gesendet.",
  long: (characters, lines) =>
    `${characters} Zeichen${lines > 1 ? ` in ${lines} Zeilen` : ""}. Scrollen Sie, um alles zu lesen.`,
  hiddenCharacters: "Enthält unsichtbare oder richtungsändernde Zeichen, hier als Codes gezeigt.",
  character: (code) => `unsichtbares Zeichen ${code}`,
  token: "Das Token der Website. Der Agent sieht es nie.",
  placeholder: "Wird später aus einer früheren Antwort eingesetzt:",
  alsoUses: "Verwendet außerdem",
  raw: "Anfrage im Original",
  reads: (count) => `Lesezugriffe (${count})`,
  afterwards: "nach Ihrer Erlaubnis",
  moreBelow: "Unten steht mehr ↓",
  countdown: (time) => `Ohne Ihre Erlaubnis ändert sich nichts. Automatische Ablehnung in ${time}.`,
  lastCall: "In 30 Sekunden wird automatisch abgelehnt. Mit der Umschalttaste lesen Sie weiter.",

  connected: "Verbunden",
  notConnected: "Nicht verbunden",
  connectAdvice: "Das Programm Wield antwortet nicht. Führen Sie „wield doctor“ im Terminal aus.",
  pauseAll: "Alles pausieren",
  paused: "Pausiert",
  waiting: (count) =>
    count === 1 ? "Eine Änderung wartet auf Sie" : `${count} Vorgänge warten auf Sie`,
  show: "Zeigen",
  teachTitle: "Wield eine Aufgabe zeigen",
  teach: "Beibringen",
  notTeachable: "Öffnen Sie eine Website, die Wield benutzen darf.",
  teachingNow: "Das Fenster dafür ist offen.",
  showLesson: "Zum Fenster",
  bindTitle: "Ihr eigenes Gitea, Jira oder Wiki",
  bindAbout: "Nennen Sie Wield die Adresse.",
  bind: "Hinzufügen",
  sources: "Registrys",
  publicOnly: "Öffentliche Rezepte",
  member: (name) => `Öffentliche Rezepte und die Ihrer Organisation „${name}“`,
  forbids: {
    nothing: "Die Richtlinie verbietet nichts.",
    title: "Die Richtlinie verbietet:",
    writes: "Jede Änderung auf einer Website",
    unsigned: "Unsignierte Rezepte und Entwürfe",
    sites: (sites) => `Diese Websites: ${sites}`,
  },
  policyRefused:
    "Die Richtlinie fehlt oder wurde abgelehnt, daher läuft kein Rezept. Führen Sie „wield doctor“ aus.",
  keysRefused:
    "Die Schlüssel fehlen oder wurden abgelehnt, daher laufen diese Rezepte nicht. Führen Sie „wield doctor“ aus.",
  forbiddenBy: (name) => `Ihre Organisation „${name}“ verbietet diese Website.`,
  sites: "Websites",
  noSites:
    "Noch keine. Eine Website erscheint hier, sobald sie offen, eingerichtet oder in Gebrauch ist.",
  useSite: (site) => `Wield darf ${site} benutzen`,
  off: "Ausgeschaltet",
  unused: "Kein Kontingent verbraucht",
  budget: (left, all, isStrict) =>
    `Noch ${left} von ${all} Anfragen in dieser ${isStrict ? "Stunde" : "Minute"}`,
  pausedUntil: (time) => `Die Website bat um eine Pause bis ${time}`,
  runs: "Letzte Vorgänge",
  noRuns: "Keine seit dem Start des Browsers.",
  noRequests: "Es wurde keine Anfrage gesendet.",
  running: "Läuft",
  done: "Erledigt",
  endings: {
    cancelled: "Abgebrochen",
    login_required: "Anmeldung nötig",
    rate_limited: "Zu viele Anfragen",
    site_challenge: "Bot-Prüfung",
    site_disabled: "Ausgeschaltet",
    write_denied: "Abgelehnt",
    write_unconfirmed: "Gesendet, Ausgang offen",
  },
  failed: "Fehlgeschlagen",
};

// Some Linux browsers come with English menus only, so the language for websites counts too.
const wanted = [chrome.i18n.getUILanguage(), navigator.language];

export const WORDS = wanted.some((language) => /^de\b/.test(language)) ? de : en;
