use actix_web::HttpResponse;
use countersign_platform::Result;

use crate::visit::User;

pub async fn page(user: &User) -> Result<HttpResponse> {
    Ok(user.page("Components", countersign_kit::gallery::all()))
}
