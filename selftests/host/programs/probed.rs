// SPDX-License-Identifier: GPL-2.0
// A service with a method, a trait's method, a generic function and a panic that is caught.
mod shop {
    pub struct Cart {
        pub items: u32,
    }

    pub trait Priced {
        fn price(&self, discount: i64) -> i64;
    }

    impl Priced for Cart {
        #[inline(never)]
        fn price(&self, discount: i64) -> i64 {
            assert!(discount != -3);
            self.items as i64 * 10 + discount
        }
    }

    #[inline(never)]
    pub fn show<T: std::fmt::Display>(value: T) -> usize {
        value.to_string().len()
    }
}

fn main() {
    use shop::Priced;
    std::panic::set_hook(Box::new(|_| {}));
    let count = std::env::args().count() as i64;
    let mut total = 0;
    for i in 0..5 * count {
        let cart = shop::Cart { items: i as u32 };
        total += std::panic::catch_unwind(|| cart.price(-i)).unwrap_or(0);
    }
    println!("{} {}", total, shop::show(total) + shop::show("text"));
}
