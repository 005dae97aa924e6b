//! The arguments of one call, and how they become Rust values.

use std::borrow::Cow;

use idgen_core::Excerpt;

use super::Signature;
use super::abi::{INT_RESULT, REAL_RESULT, UdfArgs};
use crate::error::{Failure, Result};

/// The longest text that is parsed, in bytes. Rust ends the whole process when an allocation
/// fails, so nothing may copy an argument before its length is checked against this.
const MAX_TEXT: usize = 1024;

/// A type that a function's parameter may have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from an SQL argument",
    note = "arguments.rs has the types that can"
)]
pub trait Argument<'a>: Sized {
    /// Whether an integer or a DOUBLE is to arrive as it is. Otherwise the server makes text of it.
    const IS_NUMBER: bool = false;
    /// Whether a call may leave the argument out.
    const IS_OPTIONAL: bool = false;

    fn read(given: Given<'a>) -> Result<Self>;
}

/// `None` means that the call left the argument out. It never stands for NULL.
impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    const IS_NUMBER: bool = T::IS_NUMBER;
    const IS_OPTIONAL: bool = true;

    #[inline(always)]
    fn read(given: Given<'a>) -> Result<Self> {
        if given.call.has(given.index) { T::read(given).map(Some) } else { Ok(None) }
    }
}

/// A whole number of any SQL type. The cast is not left to the server, which would turn `'three'`
/// into 0 and round 2.6, and so could give two servers the same node number.
impl Argument<'_> for i64 {
    const IS_NUMBER: bool = true;

    #[inline]
    fn read(given: Given) -> Result<Self> {
        match given.value() {
            Value::Integer(number) => Ok(number),
            _ => given.integer_of_other_type(),
        }
    }
}

/// Text or binary data of any length, borrowed from the server. A function must not copy it.
impl<'a> Argument<'a> for &'a [u8] {
    #[inline]
    fn read(given: Given<'a>) -> Result<Self> {
        given.bytes()
    }
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Bytes(&'a [u8]),
}

/// The arguments that the server gave for one row.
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

    /// The code that `#[udf]` writes calls this for each parameter, from left to right.
    #[inline(always)]
    pub fn argument<T: Argument<'a>>(&'a self, index: usize) -> Result<T> {
        T::read(Given { call: self, index })
    }

    #[inline]
    fn has(&self, index: usize) -> bool {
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
}

/// One argument as the server gave it, before it has a Rust type.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    call: &'a Call<'a>,
    index: usize,
}

impl<'a> Given<'a> {
    #[inline]
    fn value(self) -> Value<'a> {
        self.call.value(self.index)
    }

    /// Reads a DOUBLE, or the text in which a string or a DECIMAL arrives.
    fn integer_of_other_type(self) -> Result<i64> {
        /// From here on, a DOUBLE may be the rounded form of another whole number.
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self.value() {
            Value::Real(number) if number.fract() == 0.0 && number.abs() < EXACT => {
                Ok(number as i64)
            }
            Value::Real(_) => Err(self.invalid("a whole number that a DOUBLE holds exactly")),
            _ => {
                let text = self.text()?;
                let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
                let number = whole.parse().ok().filter(|_| fraction.bytes().all(|b| b == b'0'));
                number.ok_or_else(|| self.invalid("a whole number that fits a BIGINT"))
            }
        }
    }

    /// The argument's bytes, of any length.
    #[inline]
    pub fn bytes(self) -> Result<&'a [u8]> {
        match self.value() {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(self.invalid("text")),
        }
    }

    /// The argument's bytes, if they are few enough to be parsed or copied.
    #[inline]
    pub fn short_bytes(self) -> Result<&'a [u8]> {
        match self.bytes()? {
            bytes if bytes.len() <= MAX_TEXT => Ok(bytes),
            _ => Err(self.invalid("within the limit of 1024 bytes")),
        }
    }

    /// [`Self::short_bytes`] as text, with a replacement character for whatever is not UTF-8.
    pub fn text(self) -> Result<Cow<'a, str>> {
        self.short_bytes().map(String::from_utf8_lossy)
    }

    /// The argument as the statement wrote it. The server may cut a long one short.
    pub fn source(self) -> &'a [u8] {
        let UdfArgs { attributes, attribute_lengths, .. } = *self.call.args;
        if !self.call.has(self.index) {
            return &[];
        }
        // SAFETY: the index is within the arrays, and the text lasts until the function returns.
        unsafe {
            let (text, length) = (*attributes.add(self.index), *attribute_lengths.add(self.index));
            if text.is_null() { &[] } else { std::slice::from_raw_parts(text, length as usize) }
        }
    }

    /// The error that says "NAME VALUE is not `expected`", or that the argument must not be NULL.
    #[cold]
    pub fn invalid(self, expected: &'static str) -> Box<Failure> {
        let name = self.call.signature.parameters[self.index].name;
        let value = match self.value() {
            Value::Null => return Failure::Null(name).into(),
            Value::Integer(number) => Excerpt::from(&*number.to_string()),
            Value::Real(number) => Excerpt::from(&*format!("{number:?}")),
            Value::Bytes(bytes) => Excerpt::from(bytes),
        };
        Failure::Invalid { name, value, expected }.into()
    }
}
