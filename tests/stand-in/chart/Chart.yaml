apiVersion: v2
name: stand-in
description: A test fixture that imitates two real controllers, with a switch for planted defects
version: 1.4.0
appVersion: 1.4.0
