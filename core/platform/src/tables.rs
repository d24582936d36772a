//! The tables of `migrations/*/0001_platform.sql`, which says what each is for.

use countersign_store::{
    Column::{Bytes, Int, Text},
    OnConflict, Table,
};

pub static AUTHORITY: Table = Table {
    name: "authority",
    columns: &[Text("key"), Text("body"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static AUTHORITY_HEAD: Table = Table {
    name: "authority_head",
    columns: &[Int("id"), Int("version"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static SIGN_INS: Table = Table {
    name: "sign_ins",
    columns: &[Text("hash"), Int("version"), Int("expires_at"), Text("body"), Bytes("seal"), Text("person")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static PACKAGES: Table = Table {
    name: "packages",
    columns: &[Text("digest"), Text("files")],
    key_columns: 1,
    on_conflict: OnConflict::Keep,
};

pub static CASES: Table = Table {
    name: "cases",
    columns: &[
        Text("id"),
        Int("version"),
        Text("slug"),
        Text("status"),
        Text("opened_by"),
        Int("opened_at"),
        Text("title"),
        Text("package"),
        Text("outcome"),
        Int("due_at"),
        Text("assignee"),
        Text("state"),
        Bytes("seal"),
    ],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static CONTENTS: Table = Table {
    name: "contents",
    columns: &[Text("owner"), Text("digest"), Int("bulky"), Bytes("salt"), Text("body")],
    key_columns: 2,
    on_conflict: OnConflict::Keep,
};

pub static FILE_CHUNKS: Table = Table {
    name: "file_chunks",
    columns: &[Text("case_id"), Text("file_id"), Int("position"), Bytes("bytes")],
    key_columns: 3,
    on_conflict: OnConflict::Fail,
};

pub static REQUEST_KEYS: Table = Table {
    name: "request_keys",
    columns: &[Text("key"), Text("case_id"), Bytes("fingerprint")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

pub static INBOX: Table = Table {
    name: "inbox",
    columns: &[
        Text("id"),
        Text("kind"),
        Text("case_id"),
        Text("slug"),
        Text("opened_by"),
        Text("title"),
        Text("step"),
        Text("grade"),
        Text("content"),
        Text("operation"),
        Int("needed"),
        Text("assignee"),
        Text("barred"),
        Int("created_at"),
        Int("due_at"),
    ],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static JOBS: Table = Table {
    name: "jobs",
    columns: &[Text("id"), Text("lane"), Int("due_at"), Text("case_id")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static NOTICES: Table = Table {
    name: "notices",
    columns: &[Text("id"), Text("person"), Text("kind"), Text("case_id"), Int("created_at"), Int("send_at")],
    key_columns: 1,
    on_conflict: OnConflict::Keep,
};

pub static RECORDS: Table = Table {
    name: "records",
    columns: &[Text("id"), Int("version"), Int("live"), Text("body"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static RECORD_FIELDS: Table = Table {
    name: "record_fields",
    columns: &[Text("record"), Text("field"), Text("hash")],
    key_columns: 2,
    on_conflict: OnConflict::Replace,
};

pub static ALARMS: Table = Table {
    name: "alarms",
    columns: &[Text("id"), Int("raised_at"), Text("message")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};
