use actix_multipart::Multipart;
use actix_web::{HttpMessage, HttpRequest, error::UrlencodedError, web};
use countersign_kit::Posted;
use countersign_platform::{Error, MOST_INPUT_BYTES, MOST_UPLOAD_BYTES, Platform, Result, Upload};
use futures_util::TryStreamExt;

pub const CSRF_FIELD: &str = "csrf";
/// Encoding a form can triple its text, and the platform applies the real limit to the value.
const MOST_FORM_BYTES: usize = 4 * MOST_INPUT_BYTES;
const MOST_SIGN_IN_BYTES: usize = 16 * 1024;
/// A browser shows no answer until it has sent everything, so this much is read even if it is not kept.
const MOST_RECEIVED_BYTES: usize = 1 << 30;
const MOST_FIELDS: usize = 10_000;

/// A posted form whose CSRF token was right.
pub struct Submission {
    pub fields: Posted,
    /// An upload that is too large is dropped here, so that the page can give the fields back.
    pub files: Result<Vec<Upload>>,
}

type Parts = (Vec<(String, String)>, Result<Vec<Upload>>);

impl Submission {
    pub async fn read(
        request: &HttpRequest,
        body: web::Payload,
        platform: &Platform,
        cookie: &str,
    ) -> Result<Self> {
        let parts = match request.content_type() {
            "multipart/form-data" => multipart(request, body).await?,
            _ => urlencoded(request, body, MOST_FORM_BYTES).await?,
        };
        Self::checked(parts, platform, cookie)
    }

    /// For people who are not signed in, and so may send no files and little text.
    pub async fn read_small(
        request: &HttpRequest,
        body: web::Payload,
        platform: &Platform,
        cookie: &str,
    ) -> Result<Self> {
        Self::checked(urlencoded(request, body, MOST_SIGN_IN_BYTES).await?, platform, cookie)
    }

    fn checked((fields, files): Parts, platform: &Platform, cookie: &str) -> Result<Self> {
        if fields.len() > MOST_FIELDS {
            return Err(too_much_text());
        }
        let fields: Posted = fields.into_iter().collect();
        if !platform.csrf_token_matches(cookie, fields.get(CSRF_FIELD)) {
            let advice = "This form is from an earlier sign-in, or cookies are blocked. Go back, reload the page and try again.";
            return Err(Error::Forbidden(advice.to_owned()));
        }
        Ok(Self { fields, files })
    }
}

async fn urlencoded(request: &HttpRequest, body: web::Payload, limit: usize) -> Result<Parts> {
    match web::UrlEncoded::new(request, &mut body.into_inner()).limit(limit).await {
        Ok(fields) => Ok((fields, Ok(Vec::new()))),
        Err(UrlencodedError::Overflow { .. }) => Err(too_much_text()),
        Err(error) => Err(unreadable(error)),
    }
}

async fn multipart(request: &HttpRequest, body: web::Payload) -> Result<Parts> {
    let (mut parts, mut fields, mut files) =
        (Multipart::new(request.headers(), body), Vec::new(), Vec::new());
    let (mut text_left, mut upload_left) = (MOST_FORM_BYTES, MOST_RECEIVED_BYTES);
    let overflows = |left: usize| MOST_RECEIVED_BYTES - left > MOST_UPLOAD_BYTES;
    while let Some(mut part) = parts.try_next().await.map_err(unreadable)? {
        let file_name =
            part.content_disposition().and_then(|header| header.get_filename()).map(str::to_owned);
        let left = if file_name.is_some() { &mut upload_left } else { &mut text_left };
        let too_large = || match file_name {
            Some(_) => Upload::too_large(),
            None => too_much_text(),
        };
        let mut bytes = Vec::new();
        while let Some(chunk) = part.try_next().await.map_err(unreadable)? {
            *left = left.checked_sub(chunk.len()).ok_or_else(too_large)?;
            if file_name.is_none() || !overflows(*left) {
                bytes.extend_from_slice(&chunk);
            }
        }
        if fields.len() + files.len() >= MOST_FIELDS {
            return Err(too_large());
        }
        match file_name {
            // What a browser sends when no file was chosen.
            Some(name) if name.is_empty() && bytes.is_empty() => {}
            Some(name) => {
                let media_type =
                    part.content_type().map_or("application/octet-stream", |media| media.essence_str());
                files.push(Upload { name, media_type: media_type.to_owned(), bytes });
            }
            None => fields.push((
                part.name().unwrap_or_default().to_owned(),
                String::from_utf8(bytes).map_err(unreadable)?,
            )),
        }
    }
    Ok((fields, if overflows(upload_left) { Err(Upload::too_large()) } else { Ok(files) }))
}

fn too_much_text() -> Error {
    Error::TooLarge("The form holds more text than Countersign accepts.".to_owned())
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::invalid("", format!("is not a form as a browser sends it ({cause})"))
}
