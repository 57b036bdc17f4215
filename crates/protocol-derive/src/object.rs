//! A struct as an object, with an attribute for each field.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Error, Expr, ExprLit, FieldsNamed, Ident, Lit, Result, Type, Visibility};

use crate::marks::{Absence, FieldMarks};
use crate::{Model, prose};

pub(crate) fn model(input: &DeriveInput, fields: &FieldsNamed) -> Result<Model> {
    let fields = fields
        .named
        .iter()
        .map(Field::read)
        .collect::<Result<Vec<_>>>()?;
    let declarations = fields.iter().map(Field::declaration);
    let decoded = fields.iter().map(Field::decode);
    let encoded = fields.iter().map(Field::encode);
    let constants = fields.iter().map(|field| field.constant(&input.vis));
    let idents = fields.iter().map(|field| field.ident);
    let locals: Vec<_> = (0..fields.len())
        .map(|index| format_ident!("field_{index}"))
        .collect();
    Ok(Model {
        constants: TokenStream::new(),
        shape: quote! {
            let mut attributes = ::std::vec::Vec::new();
            #(#declarations)*
            ::protocol::derived::Shape::Nested(::protocol::derived::Nesting::Single, attributes)
        },
        // Every field is read before any is missed, so that one unknown field hides no invalid one.
        decode: quote! {
            #(let #locals = #decoded;)*
            ::core::option::Option::Some(Self { #(#idents: #locals?),* })
        },
        encode: quote! {
            let mut members = ::protocol::derived::Members::new();
            #(#encoded)*
            ::protocol::derived::Value::Map(members)
        },
        inherent: quote!(#(#constants)*),
        object: Some(prose::description(&input.attrs)),
    })
}

struct Field<'a> {
    ident: &'a Ident,
    of: &'a Type,
    name: String,
    description: String,
    marks: FieldMarks,
}

impl<'a> Field<'a> {
    fn read(field: &'a syn::Field) -> Result<Self> {
        let ident = field
            .ident
            .as_ref()
            .ok_or_else(|| Error::new_spanned(field, "an attribute needs a name"))?;
        let marks = FieldMarks::read(&field.attrs)?;
        let name = marks
            .rename
            .clone()
            .unwrap_or_else(|| ident.unraw().to_string());
        Ok(Self {
            ident,
            of: &field.ty,
            name,
            description: prose::description(&field.attrs),
            marks,
        })
    }

    fn declaration(&self) -> TokenStream {
        let Self {
            of,
            name,
            description,
            marks,
            ..
        } = self;
        if marks.flatten {
            return quote!(attributes.extend(<#of as ::protocol::Model>::shape().into_attributes()););
        }
        let flags = &marks.flags;
        let range = marks.range.iter().map(prose::range);
        let absence = match &marks.absence {
            Absence::Unmarked => None,
            Absence::Optional => Some(quote!(nullable: true,)),
            Absence::Default(default) => {
                let default = default_value(default, of);
                Some(quote!(default: ::core::option::Option::Some(#default),))
            }
        };
        quote! {
            attributes.push(::protocol::derived::Attribute {
                #(#flags: true,)*
                #(range: ::core::option::Option::Some(#range),)*
                #absence
                ..::protocol::derived::Attribute::of::<#of>(#name, #description)
            });
        }
    }

    /// A function that gives what null reads as.
    fn absent(&self) -> TokenStream {
        let of = self.of;
        if matches!(self.marks.absence, Absence::Optional) {
            quote!(|| ::core::option::Option::Some(::core::default::Default::default()))
        } else {
            quote!(<#of as ::protocol::Model>::null)
        }
    }

    fn decode(&self) -> TokenStream {
        let Self {
            of, name, marks, ..
        } = self;
        if marks.flatten {
            return quote!(<#of as ::protocol::Model>::decode(value, decoder));
        }
        let absent = self.absent();
        let range = marks.range.iter().map(|range| {
            let words = prose::range(range);
            quote!(::protocol::derived::Decoder::in_range(_given, &(#range), #words)?;)
        });
        let rule = marks.validate.iter();
        let unwrap = is_option(of).then(|| {
            quote!(let ::core::option::Option::Some(_given) = _given else { return ::core::result::Result::Ok(()) };)
        });
        quote! {
            decoder.attribute::<#of>(value, #name, #absent, |_given| {
                #unwrap
                #(#range)*
                #(#rule(_given).map_err(|problem| ::std::format!("{problem:#}"))?;)*
                ::core::result::Result::Ok(())
            })
        }
    }

    fn encode(&self) -> TokenStream {
        let Self {
            ident,
            of,
            name,
            marks,
            ..
        } = self;
        let encoded = quote!(::protocol::Model::encode(&self.#ident));
        match marks.absence {
            _ if marks.flatten => quote!(members.extend(#encoded.into_members());),
            Absence::Optional => quote! {
                let unset = ::protocol::Model::encode(&<#of as ::core::default::Default>::default());
                let set = ::core::option::Option::Some(#encoded).filter(|encoded| *encoded != unset);
                members.insert(#name.into(), set.unwrap_or(::protocol::derived::Value::Null));
            },
            _ => quote!(members.insert(#name.into(), #encoded);),
        }
    }

    fn constant(&self, visibility: &Visibility) -> TokenStream {
        let Self { of, name, .. } = self;
        let constant = Ident::new(
            &self.ident.unraw().to_string().to_uppercase(),
            Span::call_site(),
        );
        let name = if self.marks.flatten {
            quote!(None)
        } else {
            quote!(Some(#name))
        };
        let absent = self.absent();
        quote! {
            #visibility const #constant: ::protocol::Field<Self, #of> =
                ::protocol::Field::new(::core::option::Option::#name, #absent);
        }
    }
}

/// A string or a list is taken as HCL would spell it, so that it suits enums and parsed types too.
fn default_value(default: &Expr, of: &Type) -> TokenStream {
    let is_text = |expression: &Expr| {
        matches!(
            expression,
            Expr::Lit(ExprLit {
                lit: Lit::Str(_),
                ..
            })
        )
    };
    match default {
        _ if is_text(default) => quote!(::protocol::derived::Value::from(#default)),
        Expr::Array(list) if list.elems.iter().all(is_text) => {
            let elements = list.elems.iter();
            quote!(::protocol::derived::Value::List(
                ::std::vec![#(#elements.into()),*]
            ))
        }
        _ => quote!(<#of as ::protocol::Model>::encode(&#default)),
    }
}

fn is_option(of: &Type) -> bool {
    matches!(of, Type::Path(path) if path.path.segments.last().is_some_and(|segment| segment.ident == "Option"))
}
