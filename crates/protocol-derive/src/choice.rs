//! An enum as one of a few strings.

use heck::ToSnakeCase;
use quote::quote;
use syn::{DataEnum, Error, Fields, Result};

use crate::{Model, marks};

pub(crate) fn model(data: &DataEnum) -> Result<Model> {
    let (mut variants, mut names) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        if !matches!(variant.fields, Fields::Unit) {
            return Err(Error::new_spanned(
                variant,
                "an enum with data needs #[attribute(parse)]",
            ));
        }
        names.push(
            marks::variant_name(&variant.attrs)?
                .unwrap_or_else(|| variant.ident.to_string().to_snake_case()),
        );
        variants.push(&variant.ident);
    }
    Ok(Model {
        constants: quote!(const CHOICES: &'static [&'static str] = &[#(#names),*];),
        shape: quote!(::protocol::derived::Shape::Plain(
            ::protocol::derived::Type::String
        )),
        decode: quote! {
            match &**decoder.text(value)? {
                #(#names => ::core::option::Option::Some(Self::#variants),)*
                other => decoder.reject_choice::<Self>(other),
            }
        },
        encode: quote!(self.as_str().into()),
        inherent: quote! {
            /// The value as a configuration spells it.
            #[allow(unreachable_pub, clippy::trivially_copy_pass_by_ref)]
            pub const fn as_str(&self) -> &'static str {
                match self {
                    #(Self::#variants => #names,)*
                }
            }
        },
        object: None,
    })
}
