//! What a function takes, and the arguments of one call.

use std::borrow::Cow;

use idgen_core::Excerpt;

use super::abi::{INT_RESULT, REAL_RESULT, UdfArgs};
use crate::error::{Failure, Result};

/// No argument but a name has any use for more bytes than this.
const MAX_TEXT: usize = 1024;

pub struct Signature {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// How many of the parameters a call must give.
    pub required: usize,
    pub nature: Nature,
}

#[derive(Clone, Copy)]
pub enum Parameter {
    Integer(&'static str),
    Text(&'static str),
}

impl Parameter {
    pub fn name(self) -> &'static str {
        let (Self::Integer(name) | Self::Text(name)) = self;
        name
    }
}

#[derive(Clone, Copy)]
pub struct Nature {
    /// Whether equal arguments may give another result.
    pub volatile: bool,
    /// Whether a NULL argument is an error. Otherwise the result is NULL.
    pub refuses_null: bool,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Bytes(&'a [u8]),
}

pub struct Call<'a> {
    args: &'a UdfArgs,
    signature: &'static Signature,
}

impl<'a> Call<'a> {
    /// # Safety
    /// The server has filled `args` for the row at hand.
    #[inline]
    pub(super) unsafe fn new(args: &'a UdfArgs, signature: &'static Signature) -> Self {
        Self { args, signature }
    }

    #[inline]
    pub fn has(&self, index: usize) -> bool {
        index < self.args.count as usize
    }

    #[inline]
    pub(super) fn has_null(&self) -> bool {
        (0..self.args.count as usize).any(|index| matches!(self.value(index), Value::Null))
    }

    #[inline]
    fn value(&self, index: usize) -> Value<'a> {
        if !self.has(index) {
            return Value::Null;
        }
        // SAFETY: the index is within the arrays. A value is null or has its declared type, and
        // lasts until the function returns.
        unsafe {
            let value = *self.args.values.add(index);
            match *self.args.types.add(index) {
                _ if value.is_null() => Value::Null,
                INT_RESULT => Value::Integer(value.cast::<i64>().read_unaligned()),
                REAL_RESULT => Value::Real(value.cast::<f64>().read_unaligned()),
                _ => {
                    let length = *self.args.lengths.add(index) as usize;
                    Value::Bytes(std::slice::from_raw_parts(value, length))
                }
            }
        }
    }

    /// A whole number of any SQL type. The server's own cast would make 0 of `'three'` and round
    /// 2.6, and so give two servers one node number.
    #[inline]
    pub fn integer(&self, index: usize) -> Result<i64> {
        match self.value(index) {
            Value::Integer(number) => Ok(number),
            _ => self.integer_of_other_type(index),
        }
    }

    fn integer_of_other_type(&self, index: usize) -> Result<i64> {
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self.value(index) {
            Value::Real(number) if number.fract() == 0.0 && number.abs() < EXACT => {
                Ok(number as i64)
            }
            Value::Real(_) => {
                Err(self.invalid(index, "a whole number that a DOUBLE holds exactly"))
            }
            _ => {
                let text = self.text(index)?;
                let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
                let number = whole.parse().ok().filter(|_| fraction.bytes().all(|b| b == b'0'));
                number.ok_or_else(|| self.invalid(index, "a whole number that fits a BIGINT"))
            }
        }
    }

    /// A text parameter's bytes, of any length.
    #[inline]
    pub fn bytes(&self, index: usize) -> Result<&'a [u8]> {
        match self.value(index) {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(self.invalid(index, "text")),
        }
    }

    /// A text parameter that is to be parsed.
    pub fn text(&self, index: usize) -> Result<Cow<'a, str>> {
        match self.bytes(index)? {
            bytes if bytes.len() <= MAX_TEXT => Ok(String::from_utf8_lossy(bytes)),
            _ => Err(self.invalid(index, "within the limit of 1024 bytes")),
        }
    }

    /// The error for an argument that is not what was `expected`.
    #[cold]
    pub fn invalid(&self, index: usize, expected: &'static str) -> Box<Failure> {
        let name = self.signature.parameters[index].name();
        let text = match self.value(index) {
            Value::Null => return Failure::Null(name).into(),
            Value::Integer(number) => number.to_string().into(),
            Value::Real(number) => format!("{number:?}").into(),
            Value::Bytes(bytes) => String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT)]),
        };
        Failure::Invalid { name, value: Excerpt::from(&*text), expected }.into()
    }
}
