//! The parts of an order that are checked when they are built and again when they are loaded.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::str::FromStr;

/// Why an order cannot be built or loaded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidOrder {
    /// There are no line items.
    #[error("an order needs at least one line item")]
    Empty,
    /// A line item has a quantity of zero.
    #[error("the quantity of {sku:?} is zero")]
    ZeroQuantity {
        /// The article.
        sku: String,
    },
    /// The total does not fit in a `u64`.
    #[error("the total is too large")]
    TotalOverflows,
    /// The currency is not written as an ISO 4217 code.
    #[error("a currency is three capital letters, such as EUR")]
    Currency,
}

/// A currency code: three capital letters, such as `EUR`.
#[statewise::data]
#[derive(Clone, PartialEq, Eq, Hash)]
#[serde(try_from = "String")]
pub struct Currency(String);

/// A quantity of one article.
#[statewise::data]
#[derive(Clone, PartialEq, Eq)]
pub struct LineItem {
    /// The article.
    pub sku: String,
    /// How many.
    pub quantity: NonZeroU32,
    /// The price of one, in the currency's minor unit.
    pub unit_price: u64,
}

/// At least one line item, with a total that fits in a `u64`. It dereferences to a slice.
#[statewise::data]
#[derive(Clone, PartialEq, Eq)]
#[serde(try_from = "Vec<LineItem>")]
pub struct LineItems(Vec<LineItem>);

impl Currency {
    /// The code.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Currency {
    type Error = InvalidOrder;

    fn try_from(code: String) -> Result<Self, InvalidOrder> {
        let is_code = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
        is_code.then_some(Self(code)).ok_or(InvalidOrder::Currency)
    }
}

impl FromStr for Currency {
    type Err = InvalidOrder;

    fn from_str(code: &str) -> Result<Self, InvalidOrder> {
        code.to_owned().try_into()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl LineItem {
    /// A line item whose unit price is in the currency's minor unit.
    ///
    /// # Errors
    ///
    /// Refuses a quantity of zero.
    pub fn new(
        sku: impl Into<String>,
        quantity: u32,
        unit_price: u64,
    ) -> Result<Self, InvalidOrder> {
        let sku = sku.into();
        match NonZeroU32::new(quantity) {
            Some(quantity) => Ok(Self { sku, quantity, unit_price }),
            None => Err(InvalidOrder::ZeroQuantity { sku }),
        }
    }
}

impl LineItems {
    /// The price of everything, in the currency's minor unit.
    #[must_use]
    pub fn total(&self) -> u64 {
        // No value of this type has a total that overflows.
        total(&self.0).unwrap_or(u64::MAX)
    }
}

impl TryFrom<Vec<LineItem>> for LineItems {
    type Error = InvalidOrder;

    fn try_from(items: Vec<LineItem>) -> Result<Self, InvalidOrder> {
        if items.is_empty() {
            return Err(InvalidOrder::Empty);
        }
        total(&items).map(|_| Self(items)).ok_or(InvalidOrder::TotalOverflows)
    }
}

impl Deref for LineItems {
    type Target = [LineItem];

    fn deref(&self) -> &[LineItem] {
        &self.0
    }
}

fn total(items: &[LineItem]) -> Option<u64> {
    items.iter().try_fold(0_u64, |sum, item| {
        sum.checked_add(item.unit_price.checked_mul(item.quantity.get().into())?)
    })
}
