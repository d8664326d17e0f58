//! What callers ask of a shared statement, and how several requests become one.

use std::collections::HashSet;
use std::sync::Arc;

use sqlx::SqlStr;
use uuid::Uuid;

use super::ManualClock;
use super::backend::{self, Failure, Link, Lookup, Record, Sql, Value, sql};
use crate::decision::Change;

static WRITE_SHARED: Sql = sql!(postgres "write_shared", sqlite "write");
static WRITE_WITHIN: Sql = sql!(postgres "write_within", sqlite "write");

/// The most items, and roughly the most bytes, in one statement. A lone request may have more.
const ITEMS: usize = 512;
const BYTES: usize = 2 << 20;

#[derive(Debug, Clone)]
pub(crate) enum Request {
    /// Instances, with the clock.
    Read(Arc<[Lookup]>),
    /// History entries by sequence number.
    Entries(Arc<[Lookup]>),
    /// Ids by reference.
    Find(Arc<[Lookup]>),
    Write(Arc<Change>),
    /// A short write that shares no statement. It queues with the rest, so that on SQLite it
    /// does not fight them for the write lock.
    Single(&'static Sql, Arc<[Value<'static>]>),
}

/// The rows for one request. Each comes with the index of the item that it answers.
pub(crate) type Rows = Vec<(usize, Record)>;

/// The requests chosen for one statement so far.
#[derive(Default)]
pub(super) struct Admission {
    first: Option<Request>,
    items: usize,
    bytes: usize,
    /// Two changes in one statement would not see each other.
    instances: HashSet<Uuid>,
    references: HashSet<String>,
}

impl Request {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Single(..))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Write(change) => change.bytes(),
            _ => self.items() * 256,
        }
    }

    /// Runs requests of one kind as one statement, and deals out its rows.
    pub async fn run(
        requests: &[Self],
        link: &mut dyn Link,
        clock: Option<&ManualClock>,
        within: bool,
    ) -> Result<Vec<Rows>, Failure> {
        let now = Value::Now(clock.map(ManualClock::now));
        let lookups = || backend::lookups(requests.iter().flat_map(Self::lookups));
        let changes = |now| backend::changes(requests.iter().filter_map(Self::change), now);
        let dialect = link.dialect();
        let text = |sql: &Sql| SqlStr::from_static(sql.text(dialect));
        let records = match requests.first() {
            None => return Ok(Vec::new()),
            Some(Self::Read(_)) => link.fetch(text(&sql!("read")), &[lookups(), now]),
            Some(Self::Entries(_)) => link.fetch(text(&sql!("entries")), &[lookups()]),
            Some(Self::Find(_)) => link.fetch(text(&sql!("find")), &[lookups()]),
            Some(Self::Write(_)) if within => link.fetch(text(&WRITE_WITHIN), &changes(now)),
            Some(Self::Write(_)) => link.fetch(text(&WRITE_SHARED), &changes(now)),
            Some(Self::Single(sql, values)) => {
                let records = link.fetch(text(sql), values).await?;
                return Ok(vec![records.into_iter().map(|record| (0, record)).collect()]);
            }
        };
        let owners: Vec<_> = (requests.iter().enumerate())
            .flat_map(|(owner, request)| (0..request.items()).map(move |item| (owner, item)))
            .collect();
        let mut rows: Vec<Rows> = requests.iter().map(|_| Vec::new()).collect();
        for mut record in records.await? {
            let n = record.required::<u32>().ok().and_then(|n| owners.get(n as usize));
            // Guessing whose row this is could report a write that did not happen.
            let &(owner, item) = n.ok_or_else(Failure::silence)?;
            rows[owner].push((item, record));
        }
        Ok(rows)
    }

    fn items(&self) -> usize {
        self.lookups().len().max(1)
    }

    fn lookups(&self) -> &[Lookup] {
        match self {
            Self::Read(lookups) | Self::Entries(lookups) | Self::Find(lookups) => lookups,
            Self::Write(_) | Self::Single(..) => &[],
        }
    }

    fn change(&self) -> Option<&Change> {
        match self {
            Self::Write(change) => Some(change),
            _ => None,
        }
    }
}

impl Admission {
    /// Takes a request into the statement, if it fits.
    pub fn admit(&mut self, request: &Request) -> bool {
        let (items, bytes) = (self.items + request.items(), self.bytes + request.bytes());
        if let Some(first) = &self.first {
            let alike = std::mem::discriminant(first) == std::mem::discriminant(request);
            if !alike || matches!(first, Request::Single(..)) || items > ITEMS || bytes > BYTES {
                return false;
            }
        }
        if let Some(change) = request.change() {
            let values = || change.references.iter().map(|new| &new.reference.value);
            if values().any(|it| self.references.contains(it)) || !self.instances.insert(change.id)
            {
                return false;
            }
            self.references.extend(values().cloned());
        }
        self.first.get_or_insert_with(|| request.clone());
        (self.items, self.bytes) = (items, bytes);
        true
    }
}

#[cfg(all(test, feature = "order"))]
mod tests {
    use super::*;
    use crate::decision::{Note, Recorder};
    use crate::order::{Data, Order};

    fn creation(id: u128, number: &str) -> Request {
        let data = Data::new(number, "customer-7", "EUR", [("MUG", 1, 1)]).unwrap();
        let order = Order::with_id(Uuid::from_u128(id).into(), data);
        Request::Write(Arc::new(Recorder::save(&order, &Note::default()).unwrap().unwrap()))
    }

    fn admitted(requests: &[Request]) -> Vec<bool> {
        let mut admission = Admission::default();
        requests.iter().map(|request| admission.admit(request)).collect()
    }

    #[test]
    fn changes_that_must_see_each_other_share_no_statement() {
        let requests = [creation(1, "A"), creation(1, "B"), creation(2, "A"), creation(3, "C")];
        assert_eq!(admitted(&requests), [true, false, false, true]);
    }

    #[test]
    fn only_requests_of_one_kind_share_a_statement_and_a_single_one_never() {
        let read = |count| Request::Read(vec![Lookup::default(); count].into());
        let requests = [read(ITEMS - 1), creation(1, "A"), read(2), read(1)];
        assert_eq!(admitted(&requests), [true, false, false, true]);
        let single = || Request::Single(&WRITE_SHARED, [].into());
        assert_eq!(admitted(&[single(), single()]), [true, false]);
    }
}
