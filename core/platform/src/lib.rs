//! Identity, policy, cases, approvals, the gateway and the queue.
//!
//! [`Platform`] is the whole interface: the web, the API and the command line all call it.

mod admin;
mod alarms;
mod approvals;
mod audit;
mod authority;
mod autonomy;
mod case_file;
mod cases;
mod characters;
mod chat;
mod clients;
mod clock;
mod conversations;
mod crash_points;
mod erasure;
mod error;
mod gateway;
mod identity;
mod imports;
mod inbox;
mod insight;
mod internal;
mod key;
mod lessons;
mod marks;
mod metrics;
mod models;
mod notices;
mod page;
mod platform;
mod policy;
mod providers;
mod queue;
mod records;
mod recovery;
mod rehearsal;
mod screens;
mod settings;
mod soundness;
mod sources;
mod steps;
mod tables;
mod tasks;
mod translation;
mod turns;
mod verification;
mod waiting;

pub use admin::GroupMapping;
pub use admin::{Change, Comparison, Outcome, RequestView, StopView, Target};
pub use admin::{HandedOver, MOST_COUNTED, Obstacle, PersonDetails, Recruit, Staffing, Stuck};
pub use alarms::Alarm;
pub use approvals::{
    ActionState, ActionView, ApprovalRow, ApprovalView, Decision, DelegationView, Manner, NewDelegation,
    Verdict, VoteView,
};
pub use audit::EntryView;
pub use autonomy::{LOOKING_TIMES, OperationRecord, RECORD_DAYS, Share, SpotCheckRow, SpotCheckView};
pub use cases::MOST_CASES_PER_UPLOAD;
pub use cases::{Assignee, CaseOrder, Colleague, CommentView, Teamwork};
pub use cases::{
    CaseFilter, CaseRow, CaseStatus, CaseView, ItemId, MOST_FILE_BYTES, MOST_FILES, MOST_INPUT_BYTES,
    MOST_UPLOAD_BYTES, MessageView, ModelWork, NewCase, StepView, Upload,
};
pub use characters::{CharacterView, InstalledView, PackageSource, PackagesView, SetAside};
pub use characters::{Checkup, Gap};
pub use chat::ChatLinkView;
pub use clients::Offer;
pub use clock::Clock;
pub use conversations::{ConversationView, DeliveryState};
pub use countersign_blocks::{Attachment, FileRef, Operation, Risk, Route};
pub use countersign_blocks::{Hook, ProviderKind};
pub use countersign_engine::{Review, StepKey, StepStatus};
pub use countersign_harness::{Evidence, Trace};
pub use countersign_ledger::Filter as LedgerFilter;
pub use countersign_packages::{Autonomy, Difference, Origin};
pub use countersign_packages::{Control, StepKind, Tongue};
pub use countersign_tables as spreadsheet;
pub use erasure::{
    Erased, ErasureRequest, Extent, HoldView, Item as ErasureItem, Kind as ErasureKind,
    Reason as ErasureReason, Selection,
};
pub use error::{Error, Result};
pub use identity::{Actor, PersonView, Scope, Secret};
pub use identity::{Client, Enrolment, Identity, IdentityProvider, Method, SessionView, SignInSetup, Trip};
pub use identity::{GroupView, TokenView};
pub use imports::{
    Forecast, ImportOptions, ImportState, ImportTarget, ImportView, NewImport, Preview, Progress, Why,
};
pub use inbox::InboxFilter;
pub use insight::{AGES, DECISION_TIMES, DayFigures, Figures, Statistics};
pub use lessons::{
    Act, Cause, Doubt, ExampleRow, ExampleView, LessonFilter, LessonState, LessonUsed, LessonView,
    MOST_LESSON_CHARACTERS, Pruning, REVIEW_AFTER_DAYS, RuleAdvice, Wording,
};
pub use metrics::{SPANS, timings};
pub use models::{EvalComparison, ExampleId};
pub use models::{EvalReport, EvalRequest, Exam, Miss, Reasoning, SkillView, arrange_models};
pub use notices::{Notice, NoticeKind};
pub use page::{Page, PageRequest};
pub use platform::{Blocks, Operator, Platform, Setup};
pub use providers::{MODEL_KIND, Provider, ProvidersView};
pub use queue::{Limits, Role};
pub use records::{Record, RecordFilter, RecordWrite, Written};
pub use recovery::{CaseInDoubt, Recovery, Suspect};
pub use rehearsal::{CaseDifference, Findings, MOST_REHEARSED, RehearsalView};
pub use screens::{MOST_SCANNED, RecordKind, ScreenView, Workplace};
pub use settings::{Chosen, Oversight, SettingsEdit, SettingsVersion, SettingsView};
pub use settings::{Merged, PreviewedAction};
pub use tasks::{MOST_RETRIED_AT_ONCE, Resolution, TaskKind, TaskRow, TaskView};
pub use translation::{Passage, Rendering};
pub use verification::{Finding, LedgerState, Verification};
