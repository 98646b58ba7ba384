-- One text for SQLite and PostgreSQL. Columns are TEXT or BIGINT, and times are milliseconds.

-- One row. Each change starts by updating it, which puts all changes in one order.
CREATE TABLE state (
  id BIGINT PRIMARY KEY,
  generation BIGINT NOT NULL,
  lifetime_ms BIGINT NOT NULL,
  key_list TEXT NOT NULL,
  key_list_signature TEXT NOT NULL
);

-- `public`, and `org:NAME` for each organisation.
CREATE TABLE scopes (
  scope TEXT PRIMARY KEY,
  secret_key TEXT NOT NULL,
  sequence BIGINT NOT NULL,
  expires BIGINT NOT NULL,
  rules TEXT NOT NULL,
  created BIGINT NOT NULL,
  -- How often a version or the key was withdrawn.
  withdrawals BIGINT NOT NULL
);

-- `body` is last, so that SQLite can list the versions without reading it.
CREATE TABLE versions (
  scope TEXT NOT NULL REFERENCES scopes (scope),
  id TEXT NOT NULL,
  version BIGINT NOT NULL,
  sha256 TEXT NOT NULL,
  admission TEXT NOT NULL,
  published BIGINT NOT NULL,
  revoked BIGINT,
  revoked_because TEXT,
  is_checkable BIGINT NOT NULL,
  health TEXT NOT NULL,
  entry TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (scope, id, version)
);

CREATE TABLE submissions (
  id TEXT PRIMARY KEY,
  recipe TEXT NOT NULL,
  version BIGINT NOT NULL,
  sha256 TEXT NOT NULL UNIQUE,
  state TEXT NOT NULL,
  submitted BIGINT NOT NULL,
  submitter TEXT NOT NULL,
  reviewed BIGINT,
  reviewer TEXT,
  note TEXT NOT NULL,
  ran BIGINT,
  runner TEXT,
  run TEXT,
  body TEXT NOT NULL
);

CREATE INDEX submissions_by_state ON submissions (state, submitted);

CREATE TABLE checks (
  id TEXT NOT NULL,
  version BIGINT NOT NULL,
  at BIGINT NOT NULL,
  outcome TEXT NOT NULL,
  detail TEXT NOT NULL
);

CREATE INDEX checks_by_recipe ON checks (id, at);

-- One for each public version that is to be checked. `failed` is the time of a failure that awaits
-- its retry. A time of 0 means none.
CREATE TABLE check_jobs (
  id TEXT NOT NULL,
  version BIGINT NOT NULL,
  site TEXT NOT NULL,
  checked BIGINT NOT NULL,
  failed BIGINT NOT NULL,
  leased_until BIGINT NOT NULL,
  PRIMARY KEY (id, version)
);

CREATE TABLE api_keys (
  id TEXT PRIMARY KEY,
  secret_sha256 TEXT NOT NULL UNIQUE,
  organisation TEXT,
  name TEXT NOT NULL,
  scopes TEXT NOT NULL,
  created BIGINT NOT NULL,
  revoked BIGINT
);

-- Maintainers who are logged in to the review pages.
CREATE TABLE review_sessions (
  secret_sha256 TEXT PRIMARY KEY,
  api_key TEXT NOT NULL,
  expires BIGINT NOT NULL
);

CREATE TABLE site_requests (
  scope TEXT NOT NULL REFERENCES scopes (scope),
  site TEXT NOT NULL,
  task TEXT NOT NULL,
  count BIGINT NOT NULL,
  latest BIGINT NOT NULL,
  PRIMARY KEY (scope, site, task)
);

CREATE TABLE audit (
  number BIGINT PRIMARY KEY,
  at BIGINT NOT NULL,
  scope TEXT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  detail TEXT NOT NULL
);

CREATE INDEX audit_by_scope ON audit (scope, number);
