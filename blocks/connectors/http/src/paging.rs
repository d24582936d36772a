use crate::Failure;

/// Ends a list whose pages never do.
const MOST_PAGES: usize = 100;

pub struct Page<T, C> {
    pub items: Vec<T>,
    /// What fetches the next page. An empty page can have one.
    pub next: Option<C>,
}

/// Fetches pages until they end or `most` items have come. The flag says whether more may exist.
pub async fn collect_pages<T, C, F>(
    most: usize,
    mut fetch: impl FnMut(Option<C>) -> F,
) -> Result<(Vec<T>, bool), Failure>
where
    F: Future<Output = Result<Page<T, C>, Failure>>,
{
    let (mut items, mut cursor) = (Vec::new(), None);
    for _ in 0..MOST_PAGES {
        let page = fetch(cursor).await?;
        items.extend(page.items);
        cursor = page.next;
        if cursor.is_none() || items.len() >= most {
            break;
        }
    }
    let more = cursor.is_some() || items.len() > most;
    items.truncate(most);
    Ok((items, more))
}
