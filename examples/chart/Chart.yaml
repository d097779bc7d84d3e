apiVersion: v2
name: app
version: 0.2.8
appVersion: 0.2.8
