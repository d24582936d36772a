//! The shapes that many routes answer with.

use actix_web::{HttpRequest, HttpResponse, Responder, body::BoxBody, web::Json};
use countersign_platform::Page;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Created {
    id: String,
}

/// An empty object.
#[derive(Serialize, ToSchema)]
pub struct Done {}

#[derive(Serialize, ToSchema)]
pub struct Items<T> {
    items: Vec<T>,
    /// The cursor of the next page, or null on the last.
    next: Option<String>,
}

impl Created {
    pub fn respond(id: impl ToString) -> HttpResponse {
        HttpResponse::Created().json(Self { id: id.to_string() })
    }
}

impl From<()> for Done {
    fn from((): ()) -> Self {
        Self {}
    }
}

impl Responder for Done {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::Ok().json(self)
    }
}

impl<T> Items<T> {
    /// A list that has only one page.
    pub fn all<Row>(rows: impl IntoIterator<Item = Row>, item: impl FnMut(Row) -> T) -> Json<Self> {
        Json(Self { items: rows.into_iter().map(item).collect(), next: None })
    }
}

impl<Row, Item: From<Row>> From<Page<Row>> for Items<Item> {
    fn from(page: Page<Row>) -> Self {
        Self { items: page.items.into_iter().map(Item::from).collect(), next: page.next }
    }
}
