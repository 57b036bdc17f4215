//! Types that stand for a single value of another type.

use quote::quote;
use syn::Type;

use crate::Model;

/// A string that is read with `FromStr` and written with `Display`.
pub(crate) fn parsed() -> Model {
    Model {
        shape: quote!(::protocol::derived::Shape::Plain(
            ::protocol::derived::Type::String
        )),
        decode: quote!(decoder.parse::<Self>(value)),
        encode: quote!(::protocol::derived::Value::String(
            ::std::string::ToString::to_string(self).into()
        )),
        ..Model::default()
    }
}

/// A struct that is its one field.
pub(crate) fn transparent(inner: &Type) -> Model {
    let inner = quote!(<#inner as ::protocol::Model>);
    Model {
        constants: quote! {
            const NULLABLE: bool = #inner::NULLABLE;
            const CHOICES: &'static [&'static str] = #inner::CHOICES;

            fn null() -> ::core::option::Option<Self> {
                #inner::null().map(Self)
            }
        },
        shape: quote!(#inner::shape()),
        decode: quote!(#inner::decode(value, decoder).map(Self)),
        encode: quote!(#inner::encode(&self.0)),
        ..Model::default()
    }
}
