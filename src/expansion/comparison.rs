//! Comparing two fields with `==` if their type has it, and as JSON otherwise.
//!
//! `(&Pair(a, b)).same_value()` finds [`ByEq`] first, and [`ByJson`] only by borrowing again.

use serde::Serialize;

use crate::machine::json::same_json;

pub struct Pair<'a, T>(pub &'a T, pub &'a T);

pub trait ByEq {
    fn same_value(&self) -> bool;
}

pub trait ByJson {
    fn same_value(&self) -> bool;
}

impl<T: PartialEq> ByEq for Pair<'_, T> {
    fn same_value(&self) -> bool {
        self.0 == self.1
    }
}

impl<T: Serialize> ByJson for &Pair<'_, T> {
    fn same_value(&self) -> bool {
        same_json(self.0, self.1)
    }
}
